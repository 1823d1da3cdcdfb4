"""A result goes when its report does, without waiting for the garbage collector."""

import gc
import threading
import weakref

import pytest

import reporter
from reporter.report import rendition_of
from reporter.web.problems import RefusedError
from reporter.web.work_queue import WorkQueue


@pytest.mark.parametrize("threshold", [None, "eer"])
def test_no_cycle_keeps_the_samples_of_a_rendered_comparison(wake, threshold):
    gc.disable()
    try:
        report = reporter.Archive().compare("v1", "v2", threshold=threshold)
        report.save("comparison.html")
        evidence = weakref.ref(rendition_of(report).result.comparison.candidate.evidence)
        del report
        assert evidence() is None
    finally:
        gc.enable()


def test_work_that_nobody_waits_for_is_not_started():
    started, finish, left, done = threading.Event(), threading.Event(), threading.Event(), []
    queue = WorkQueue(
        has_left=lambda: left.is_set() and threading.current_thread() is threading.main_thread()
    )
    first = threading.Thread(
        target=queue.result, args=("first", "pdf", lambda: started.set() or finish.wait(30))
    )
    first.start()
    started.wait(30)
    threading.Timer(0.05, left.set).start()
    with pytest.raises(RefusedError):
        queue.result("dropped", "pdf", lambda: done.append("dropped"))
    finish.set()
    first.join()
    left.clear()
    queue.result("wanted", "pdf", lambda: done.append("wanted"))
    queue.close()
    assert done == ["wanted"]
