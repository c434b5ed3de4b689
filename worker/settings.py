"""Every setting. Field `name` is the variable `HASOC_NAME` and the option `--name`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from hasoc_infer import Classifier, HasocError

Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
_BROKER = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+)(?::(?P<port>\d{1,5}))?")


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # pydantic's own message would repeat the value, which may be a secret.
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            prefix = "".join(f"{variable(str(name))}: " for name in first["loc"][:1])
            raise HasocError(f"{prefix}{problem}.") from None


def variable(field: str) -> str:
    return f"HASOC_{field.upper()}"


class ModelSettings(_Settings):
    model: str | None = _setting(None, "A checkpoint folder or Hugging Face id; unset: bundled.")
    device: str = _setting("auto", "auto, cpu, cuda or cuda:N.")
    threshold: float | None = _setting(
        None, "The hof_score from which a post is HOF; unset: the checkpoint's own.", ge=0, le=1
    )
    caution: float = _setting(
        1, "How sure the model must be to stop early: less is faster, inf never stops.", ge=0
    )
    threads: int | None = _setting(None, "Encoder threads; unset: the CPU quota.", ge=1)
    redis_url: SecretStr | None = _setting(None, "Redis, to share vectors between workers.")
    redis_url_file: FilePath | None = _setting(None, "A file that holds that URL.")
    include_text: bool = _setting(True, "Whether labelled events carry the post's text.")

    def load_classifier(self) -> Classifier:
        return Classifier.load(
            self.model,
            device=self.device,
            threshold=self.threshold,
            caution=self.caution,
            redis_url=_secret(self.redis_url, self.redis_url_file),
            threads=self.threads,
        )


class KafkaSettings(_Settings):
    brokers: str = _setting("localhost:9092", "Bootstrap brokers, separated by commas.")
    group: str = _setting("hasoc", "The workers' consumer group.", min_length=1)
    raw_topic: Topic = _setting("tweets.raw", "The topic of posts to label.")
    labelled_topic: Topic = _setting("tweets.labelled", "The topic of labelled events.")
    dlq_topic: Topic = _setting("tweets.dlq", "The topic of dead letters.")
    tls: bool | None = _setting(None, "Use TLS; unset: whenever a TLS file or a login is set.")
    tls_ca_file: FilePath | None = _setting(None, "CAs to trust, in PEM; unset: the system's.")
    tls_cert_file: FilePath | None = _setting(None, "The client certificate, for mutual TLS.")
    tls_key_file: FilePath | None = _setting(None, "Its unencrypted key, if in a file of its own.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = _setting(
        "PLAIN", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."
    )
    sasl_username: str | None = _setting(None, "The SASL login; unset: no SASL.")
    sasl_password: SecretStr | None = _setting(None, "Its password. Never an option.")
    sasl_password_file: FilePath | None = _setting(None, "A file that holds that password.")

    @field_validator("brokers")
    @classmethod
    def _check_brokers(cls, brokers: str) -> str:
        matches = [_BROKER.fullmatch(broker.strip()) for broker in brokers.split(",")]
        if not all(match and int(match["port"] or 0) < 2**16 for match in matches):
            raise ValueError("each broker must be host:port")
        return ",".join(match[0] for match in matches if match)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if len({self.raw_topic, self.labelled_topic, self.dlq_topic}) < 3:
            raise ValueError("The raw, labelled and dead-letter topics must differ")
        if bool(self.sasl_username) != bool(self.sasl_password or self.sasl_password_file):
            raise ValueError("HASOC_SASL_USERNAME and HASOC_SASL_PASSWORD(_FILE) go together")
        if self.tls_key_file and not self.tls_cert_file:
            raise ValueError("HASOC_TLS_KEY_FILE needs HASOC_TLS_CERT_FILE")
        return self

    @property
    def password(self) -> str | None:
        return _secret(self.sasl_password, self.sasl_password_file)


class WorkerSettings(_Settings):
    batch_size: int = _setting(256, "The most records in a micro-batch.", ge=1, le=10_000)
    batch_wait_ms: float = _setting(2, "How long a micro-batch waits to fill.", ge=0, le=10_000)
    session_timeout_s: float = _setting(
        45, "How long a silent worker keeps its partitions.", ge=1, le=1800
    )
    connect_timeout_s: float = _setting(
        60, "How long to wait for a broker, and for each topic, at start.", gt=0
    )
    stall_timeout_s: float = _setting(
        120, "How long work may wait, with none done, before /healthz fails.", gt=1
    )
    http_host: str = _setting("127.0.0.1", "The address of /healthz, /readyz and /metrics.")
    http_port: int = _setting(6066, "Their port; 0 takes a free one.", ge=0, le=65535)


def _secret(value: SecretStr | None, file: Path | None) -> str | None:
    if file:
        return file.read_text("utf-8").rstrip("\r\n")
    return value.get_secret_value() if value else None
