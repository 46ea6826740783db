"""The command line. Each command imports what it needs, so that `--help` and `sql` start at once."""

import argparse
import os
import sys
from pathlib import Path

from flows import commands
from schemas.errors import UserError


def main(argv: list[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    try:
        arguments.pop("command")(**arguments)
    except UserError as error:
        from firmcast.extracts.summary import printable

        print(*map(printable, f"firmcast: {error}".split("\n")), sep="\n", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("firmcast: stopped. The warehouse is whole, and finished folds are kept.", file=sys.stderr)
        return 130
    return 0


def _names(text: str) -> list[str]:
    if names := text.lower().replace(",", " ").split():
        return names
    raise argparse.ArgumentTypeError("give one or more names, with commas between them")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "firmcast", description="Forecast firms' ROA, ROE and failure from their yearly statements."
    )
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, *options: str) -> argparse.ArgumentParser:
        made = choices.add_parser(name, help=summary, description=summary)
        made.set_defaults(command=getattr(commands, name))
        if "DIR" in options:
            made.add_argument("extracts", metavar="DIR", type=_path, help="the folder of extracts")
        if name != "demo":
            made.add_argument(
                "--warehouse", metavar="FILE", type=_path, required=True, help="the DuckDB file"
            )
        if "--methods" in options:
            made.add_argument("--methods", metavar="a,b", type=_names, help="only these methods")
            made.add_argument("--as-of", metavar="YEAR", type=int, help="use no data after this year")
        if "--config" in options:
            made.add_argument("--config", metavar="FILE", type=_path, help="settings for this command only")
        return made

    run = command("run", "load DIR, then retrain and publish", "DIR", "--methods", "--config")
    run.add_argument(
        "--targets", metavar="roa,roe,failure", type=_names, help="what to forecast (default: all)"
    )
    run.add_argument("--backtest-years", metavar="N", type=int, help="past years to score (default: 3)")
    run.add_argument("--draft", action="store_true", help="store the run without publishing it")

    command("load", "load and validate DIR only", "DIR", "--config")

    demo = command("demo", "write synthetic extracts, then run on them")
    demo.add_argument(
        "folder",
        metavar="DIR",
        type=_path,
        nargs="?",
        default=Path("firmcast-demo"),
        help="default: %(default)s",
    )
    demo.add_argument("--methods", metavar="a,b", type=_names, help="only these methods")

    sql = command("sql", "run a read-only query")
    sql.add_argument("query", metavar="QUERY", help='such as "from forecasts limit 10"')
    output = sql.add_mutually_exclusive_group()
    output.add_argument("--csv", dest="as_csv", action="store_true", help="print every row as CSV")
    output.add_argument("--out", metavar="FILE", type=_path, help="write an .xlsx, .csv or .parquet file")

    report = command("report", "write the published run as one HTML page")
    report.add_argument("--out", metavar="FILE", type=_path, default=Path("report.html"), help="the page")

    study = command("study", "redo a paper on the warehouse's firms", "--methods", "--config")
    study.add_argument("name", choices=("retail", "hightech", "failure"), help="the paper")
    study.add_argument("--out", metavar="FILE", type=_path, help="the page (default: beside the warehouse)")

    up = command("up", "start a local Prefect server, worker and deployments, until Ctrl-C", "DIR")
    up.add_argument("--port", type=int, default=4200, help="on loopback (default: 4200)")

    promote = command("promote", "make a stored run current")
    promote.add_argument("run_id", metavar="RUN_ID", type=int, help="from the `runs` view")

    forget = command("forget", "withdraw a file that was loaded by mistake")
    forget.add_argument("load_id", metavar="LOAD_ID", type=int, help="from the `loads` view")
    forget.add_argument("--undo", action="store_true", help="bring a withdrawn load back")
    return parser
