"""Decide the outcome of each record in a batch."""

import logging
from collections.abc import Sequence

from aiokafka import ConsumerRecord

from hasoc_infer import BadRecordError, Classifier, HasocError, Prediction
from hasoc_infer.portions import portions
from hasoc_infer.posts import MAX_CHARACTERS, Post, parse_post
from worker.events import EventMaker
from worker.kafka.consumer.records import PartialRecord
from worker.outcomes import Outcome, source_of

log = logging.getLogger(__name__)

# The classifier's time follows the text, and a rebalance or a shutdown waits for a whole batch.
_MOST_CHARACTERS = 2 * MAX_CHARACTERS


def label_records(
    records: Sequence[ConsumerRecord], classifier: Classifier, include_text: bool = True
) -> list[Outcome]:
    """The outcomes, in order, of as many of the first records as make one batch's work."""
    parsed = next(portions(map(_parse, records), _work, _MOST_CHARACTERS), [])
    results = iter(_classify([post for post in parsed if isinstance(post, Post)], classifier))
    make_event = EventMaker(classifier.checkpoint.model_id, include_text)

    def outcome(record: ConsumerRecord, post: Post) -> Outcome:
        result = next(results)
        if isinstance(result, BadRecordError):
            return Outcome.dead_letter(record, result)
        key = (record.key or b"").decode(errors="backslashreplace")
        return Outcome.labelled(record, make_event(post, result, source_of(record), key))

    return [
        outcome(record, item) if isinstance(item, Post) else item
        for record, item in zip(records, parsed, strict=False)
    ]


def _work(item: Post | Outcome) -> int:
    return len(item.text) if isinstance(item, Post) else 0


def _parse(record: ConsumerRecord) -> Post | Outcome:
    if isinstance(record, PartialRecord):
        return Outcome.dead_letter(record, record.error)
    if record.value is None:
        return Outcome.tombstone(record)
    try:
        return parse_post(record.value) or Outcome("skipped", record)
    except BadRecordError as error:
        return Outcome.dead_letter(record, error)
    except Exception as error:
        log.exception("The parser fails on one record.")
        detail = f"The parser raised {type(error).__name__} on this record."
        return Outcome.dead_letter(record, BadRecordError("parser_error", detail))


def _classify(
    posts: Sequence[Post], classifier: Classifier, *, last_try: bool = False
) -> Sequence[Prediction | BadRecordError]:
    """Halve a failing batch until the record at fault is alone, and has failed alone twice."""
    try:
        texts = [post.scored_text for post in posts]
        return classifier.classify(texts, [post.lang for post in posts])
    except Exception as error:
        check_classifier(classifier)
        if last_try:
            log.error("The classifier fails on one record.", exc_info=error)
            detail = f"The classifier raised {type(error).__name__} on this text."
            return [BadRecordError("classifier_error", detail)]
    if len(posts) <= 1:
        return _classify(posts, classifier, last_try=True)
    middle = len(posts) // 2
    return [*_classify(posts[:middle], classifier), *_classify(posts[middle:], classifier)]


def check_classifier(classifier: Classifier) -> None:
    """A fault that fails any text must stop the worker, not drain the topic into dead letters."""
    try:
        classifier.self_test()
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise HasocError(
            f"The classifier fails even on its self-test ({type(error).__name__}: {cause})."
        ) from error
