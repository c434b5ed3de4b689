"""One real Apache Kafka node on loopback, with a listener for each kind of security."""

import subprocess
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tests.servers.certificates import write_certificates
from tests.servers.processes import free_port, wait_until

JARS = Path(__file__).parents[2] / ".servers" / "kafka"
USER, PASSWORD = "alice", "correct-horse"
_PROTOCOLS = {
    "OPEN": "PLAINTEXT",
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "LOGIN": "SASL_SSL",
    "CONTROLLER": "PLAINTEXT",
}
_SECURITY = "org.apache.kafka.common.security"


def java(main_class, *arguments):
    assert JARS.is_dir(), "Kafka is not installed: run `make servers`."
    options = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*"]
    return ["java", *options, main_class, *map(str, arguments)]


class Kafka:
    def __init__(self, folder):
        self.folder = folder
        self.listeners = {name: f"127.0.0.1:{free_port()}" for name in _PROTOCOLS}
        self.address = self.listeners["OPEN"]
        self.client_config = {"bootstrap.servers": self.address, "log_level": 0}
        self._config = folder / "server.properties"

    def __enter__(self):
        write_certificates(self.folder)
        self._config.write_text("".join(f"{k}={v}\n" for k, v in self._properties().items()))
        logins = [
            f"--add-scram=SCRAM-SHA-{n}=[name={USER},password={PASSWORD}]" for n in (256, 512)
        ]
        arguments = ["format", "-t", "aGFzb2MtdGVzdC1rYWZrYQ", "-c", self._config, *logins]
        subprocess.run(java("kafka.tools.StorageTool", *arguments), check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def start(self):
        with (self.folder / "kafka.log").open("a") as log:
            self._process = subprocess.Popen(
                java("kafka.Kafka", self._config), stdout=log, stderr=log
            )
        self.admin = AdminClient(self.client_config | {"reconnect.backoff.max.ms": 200})
        wait_until(self._answers, "Kafka")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "kafka.log").read_text()
        try:
            return self.admin.list_topics(timeout=1).brokers
        except KafkaException:
            return False

    def _properties(self):
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.folder / "data",
            "controller.quorum.voters": f"1@{self.listeners['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listeners": ",".join(f"{name}://{at}" for name, at in self.listeners.items()),
            "listener.security.protocol.map": ",".join(map(":".join, _PROTOCOLS.items())),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.folder / "ca.pem",
            "listener.name.mutual.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": (
                f'{_SECURITY}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            **{
                f"listener.name.login.scram-sha-{bits}.sasl.jaas.config": (
                    f"{_SECURITY}.scram.ScramLoginModule required;"
                )
                for bits in (256, 512)
            },
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "allow.everyone.if.no.acl.found": "true",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 2000,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 2**22,
            "log.initial.task.delay.ms": 500,
        }
