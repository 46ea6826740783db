"""What every flow does first."""

import logging
from pathlib import Path

from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from schemas.errors import UserError


class _RunLog(APILogHandler):
    """Sends a message to the UI's log, if it belongs to a flow run."""

    def emit(self, record: logging.LogRecord) -> None:
        if FlowRunContext.get():
            super().emit(record)


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], UserError):
        record.exc_info = None
    return True


def begin_flow(**paths: Path | None) -> None:
    """Send progress to the run's log, and refuse paths that a worker would resolve in the wrong place."""
    log = logging.getLogger("firmcast")
    log.setLevel(logging.INFO)
    if not any(isinstance(handler, _RunLog) for handler in log.handlers):
        log.addHandler(_RunLog())
    for name in "prefect.flow_runs", "prefect.task_runs":
        logging.getLogger(name).addFilter(_without_traceback)

    context = FlowRunContext.get()
    if context and context.flow_run and context.flow_run.deployment_id:
        for name, path in paths.items():
            if path is not None and not path.is_absolute():
                raise UserError(
                    f'{name} needs a full path, such as /srv/firmcast/..., and is "{path}". A worker runs '
                    "in a temporary folder that it then deletes. Correct the parameter in the run's form or "
                    "the deployment."
                )
