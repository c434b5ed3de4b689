import os

import pytest
from hypothesis import settings

from hasoc_infer import Classifier
from testbed.kafka import Kafka
from testbed.redis import Redis
from tests.toy import make_encoder, toy_rows, train_command, write_rows

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("HASOC_")]:
    del os.environ[name]
# On tiny networks, torch's threads only wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def bundled():
    return Classifier.load(device="cpu")


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session")
def tiny_checkpoint(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    rows = write_rows(folder / "toy.jsonl", toy_rows(600))
    validation = write_rows(folder / "validation.jsonl", toy_rows(300, seed=5))
    options = ["--encoder", tiny_encoder, "--epochs", 6, "--validation", validation]
    train_command("fit", rows, "--out", folder / "tiny", *options)
    return folder / "tiny"
