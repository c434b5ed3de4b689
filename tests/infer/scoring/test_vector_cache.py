import math
import signal
from concurrent.futures import Future

import pytest

from hasoc_infer import Classifier, HasocError
from hasoc_infer.engines.torch_engine import TorchEngine
from hasoc_infer.model.weights import load_ensemble
from hasoc_infer.scoring import redis_store, vectors
from testbed.certificates import write_certificates
from testbed.processes import free_port, wait_until
from testbed.redis import Redis

TEXTS = ["lovely #MatchDay 🎉", "clown 🤡 #LateTrain", "damn 🎉"]
PHRASES = 4


@pytest.fixture
def load(tiny_checkpoint, monkeypatch):
    # A busy test machine must not turn a hit into a miss.
    monkeypatch.setattr(redis_store, "_DEADLINE_S", 1)
    return lambda url=None, model=tiny_checkpoint: Classifier.load(
        model, device="cpu", redis_url=url, caution=math.inf
    )


@pytest.fixture
def warm(load, redis_server):
    assert load(redis_server.url).classify(TEXTS) == load().classify(TEXTS)
    wait_until(lambda: redis_server.client.dbsize() == PHRASES, "the vectors")
    return redis_server


def test_a_second_worker_reads_a_batch_in_one_round_trip_and_then_from_memory(load, warm):
    second = load(warm.url)
    warm.client.config_resetstat()
    assert second.classify(TEXTS) == load().classify(TEXTS)
    second.classify([f"again {text}" for text in TEXTS])
    assert second.side_vectors.lookups == {"memory": PHRASES, "redis": PHRASES, "computed": 0}
    assert warm.client.info("commandstats")["cmdstat_mget"]["calls"] == 1


def test_keys_expire_and_hold_no_words(warm):
    for key in warm.client.scan_iter():
        assert 0 < warm.client.ttl(key) <= redis_store.EXPIRY_S
        assert b"match" not in key


def test_garbage_is_a_miss(load, warm):
    keys = warm.client.keys()
    values = warm.client.mget(keys)
    warm.client.mset({keys[0]: values[1], keys[1]: values[1][:-4] + b"junk", keys[2]: b""})
    warm.client.delete(keys[3])
    warm.client.rpush(keys[3], "a list")
    classifier = load(warm.url)
    assert classifier.classify(TEXTS) == load().classify(TEXTS)
    assert classifier.side_vectors.lookups["redis"] == 0


def test_another_checkpoint_or_precision_shares_no_vectors(load, warm):
    checkpoint = load().checkpoint
    in_fp32 = Classifier(
        checkpoint,
        TorchEngine(load_ensemble(checkpoint), "cpu"),
        redis_url=warm.url,
        caution=math.inf,
    )
    for other in (in_fp32, load(warm.url, "bundled")):
        other.classify(TEXTS)
        assert other.side_vectors.lookups == {"memory": 0, "redis": 0, "computed": PHRASES}


def test_a_frozen_or_absent_redis_changes_nothing_and_is_then_left_alone(load, warm, caplog):
    classifier = load(warm.url)
    warm.process.send_signal(signal.SIGSTOP)
    assert [classifier.classify([text])[0] for text in TEXTS] == load().classify(TEXTS)
    assert caplog.text.count("Redis failed") == 1
    warm.kill()
    assert load(warm.url).classify(TEXTS) == load().classify(TEXTS)


def test_a_batch_waits_100_ms_for_a_frozen_redis(redis_server, monkeypatch):
    store, result, waits = redis_store.RedisStore(redis_server.url, "test"), Future.result, []

    def recorded(future, timeout=None):
        waits.append(timeout)
        return result(future, timeout)

    monkeypatch.setattr(Future, "result", recorded)
    redis_server.process.send_signal(signal.SIGSTOP)
    assert store.read(["a"]) == store.read(["b"]) == {}
    assert waits == [0.1]
    redis_server.kill()


def test_the_memory_tier_is_bounded(load, monkeypatch):
    monkeypatch.setattr(vectors, "MEMORY_BYTES", 2 * 32 * 4)
    classifier = load()
    classifier.classify(TEXTS)
    classifier.classify([f"again {text}" for text in TEXTS])
    assert classifier.side_vectors.lookups["memory"] == 2


def test_tls_with_a_password_verifies_both(load, tmp_path):
    write_certificates(tmp_path)
    port, pem = free_port(), tmp_path / "server.pem"
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        pem,
        "--tls-key-file",
        pem,
        "--tls-auth-clients",
        "no",
    ]
    url = f"rediss://:sesame@127.0.0.1:{port}?ssl_ca_certs={tmp_path / 'ca.pem'}"
    with Redis(tmp_path, *tls, "--requirepass", "sesame"):
        load(url).classify(TEXTS)
        wait_until(
            lambda: (c := load(url)).classify(TEXTS) and c.side_vectors.lookups["redis"], "a hit"
        )
        with pytest.raises(HasocError, match="refused the login"):
            load(url.replace("sesame", "wrong"))
        with pytest.raises(HasocError, match="not trusted"):
            load(url.partition("?")[0])
