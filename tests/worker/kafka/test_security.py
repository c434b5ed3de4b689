import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from testbed.kafka import PASSWORD, USER


@pytest.fixture
def secure(kafka, tmp_path):
    """Settings for a listener, with the password in a file."""
    (tmp_path / "password").write_text(f"{PASSWORD}\n")
    extras = {
        "TLS": {},
        "MUTUAL": {"tls_cert_file": kafka.folder / "client.pem"},
        "LOGIN": {"sasl_username": USER, "sasl_password_file": tmp_path / "password"},
    }

    def settings(listener, **changes):
        common = {"brokers": kafka.listeners[listener], "tls_ca_file": kafka.folder / "ca.pem"}
        return common | extras[listener] | changes

    return settings


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [("TLS", ""), ("MUTUAL", ""), ("LOGIN", "PLAIN"), ("LOGIN", "SCRAM-SHA-256")],
)
def test_a_command_connects(pipeline, hasoc, secure, listener, mechanism):
    environment = pipeline.create().environment(**secure(listener, sasl_mechanism=mechanism))
    hasoc("send", "-", input="hello\n", env=environment)
    assert pipeline.lag() == 1


def test_a_worker_labels_over_tls_and_scram_and_logs_no_password(pipeline, secure):
    pipeline.create().send_tweets(range(10))
    worker = pipeline.start_worker(**secure("LOGIN", sasl_mechanism="SCRAM-SHA-512"))
    pipeline.assert_nothing_lost(range(10))
    assert PASSWORD not in worker.log


@pytest.mark.parametrize(
    ("listener", "changes", "words"),
    [
        ("TLS", {"tls": "true", "tls_ca_file": ""}, "is not trusted"),
        ("LOGIN", {"tls_ca_file": ""}, "is not trusted"),
        ("TLS", {"tls": "false"}, "check the TLS and SASL settings"),
        ("MUTUAL", {"tls_cert_file": ""}, "check the TLS and SASL settings"),
        (
            "LOGIN",
            {"sasl_username": "", "sasl_password_file": ""},
            "check the TLS and SASL settings",
        ),
        ("LOGIN", {"sasl_username": "mallory"}, "refused the PLAIN login"),
        (
            "LOGIN",
            {"sasl_username": "mallory", "sasl_mechanism": "SCRAM-SHA-256"},
            "refused the SCRAM",
        ),
    ],
)
def test_a_wrong_security_setting_is_named(pipeline, hasoc, secure, listener, changes, words):
    result = hasoc("status", env=pipeline.environment(**secure(listener, **changes)), status=1)
    assert words in result.stderr
    assert PASSWORD not in result.stderr


def test_a_trusted_certificate_for_another_host_name_is_refused(pipeline, kafka, hasoc, secure):
    other_name = kafka.listeners["TLS"].replace("127.0.0.1", "localhost")
    result = hasoc(
        "status", env=pipeline.environment(**secure("TLS", brokers=other_name)), status=1
    )
    assert "Hostname mismatch" in result.stderr


def test_the_password_is_not_an_option(hasoc):
    assert "No such option" in hasoc("worker", "--sasl-password", "x", status=2).stderr


def test_a_fatal_error_from_the_group_coordinator_stops_a_worker_running_or_new(
    pipeline, kafka, secure
):
    worker = pipeline.create().start_worker(**secure("LOGIN")).wait_ready()
    ban = AclBinding(
        ResourceType.GROUP,
        pipeline.group,
        ResourcePatternType.LITERAL,
        f"User:{USER}",
        "*",
        AclOperation.ALL,
        AclPermissionType.DENY,
    )
    kafka.admin.create_acls([ban])[ban].result()
    for refused in (worker, pipeline.start_worker(**secure("LOGIN"))):
        assert refused.exit_status() == 1
        assert "GroupAuthorizationFailedError" in refused.last_words
