import os
import pickle
from types import SimpleNamespace

import pytest

from firmcast.jobs import Job
from schemas.errors import UserError
from tasks import workers
from tasks.cache import code_digest

GB = 1 << 30


@pytest.mark.parametrize(
    ("free", "container", "job", "expected"),
    [
        (256, "max", 0, 32),
        (12, "max", 0, 8),
        (64, "max", GB, 8),
        (1, "max", GB, 1),
        (256, str(16 * GB), GB, 1),
    ],
)
def test_cores_are_used_within_the_memory(monkeypatch, tmp_path, free, container, job, expected):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 32)
    monkeypatch.setattr(workers.psutil, "virtual_memory", lambda: SimpleNamespace(available=free * GB))
    monkeypatch.setattr(
        workers.psutil, "Process", lambda: SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=2 * GB))
    )
    monkeypatch.setattr(workers, "_held", lambda: 0)
    monkeypatch.setattr(workers, "CONTAINER_LIMIT", tmp_path / "memory.max")
    workers.CONTAINER_LIMIT.write_text(container)
    assert workers.affordable_workers(job) == expected


def test_a_remote_worker_with_other_code_refuses_the_job():
    job = pickle.dumps(Job("", max, (1, 2)))
    assert workers.run_remotely(code_digest(), job) == 2
    with pytest.raises(UserError, match="another version"):
        workers.run_remotely(b"some other digest", job)
