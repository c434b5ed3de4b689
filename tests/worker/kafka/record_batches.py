"""Record batches as bytes, for what no client library will write."""

import asyncio
import struct

from aiokafka.conn import create_conn
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c


def batch_of(records, codec=0, at=0):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 2**30)
    for offset, (key, value, headers) in enumerate(records):
        builder.append(offset, 1000 + offset, key, value, headers)
    return struct.pack(">q", at) + builder.build()[8:]


def with_new_checksum(batch):
    return batch[:17] + struct.pack(">I", calc_crc32c(batch[21:])) + batch[21:]


def send_batch(kafka, topic, batch):
    async def send():
        host, port = kafka.address.split(":")
        connection = await create_conn(host, int(port))
        request = ProduceRequest(None, -1, 30_000, [(topic, [(0, batch)])])
        ((_, ((_, error_code, *_),)),) = (await connection.send(request)).topics
        connection.close()
        assert error_code == 0

    asyncio.run(send())
