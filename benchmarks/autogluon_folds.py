"""AutoGluon on prepared folds. It runs in AutoGluon's own environment, and imports nothing of firmcast.

For each NAME.train.parquet given, it writes NAME.json with its forecasts for NAME.test.parquet.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor


def main(time_limit: float, training_files: list[str]) -> None:
    for file in training_files:
        name = file.removesuffix(".train.parquet")
        training, test = pd.read_parquet(file), pd.read_parquet(f"{name}.test.parquet")
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            predictor = TabularPredictor("outcome", "regression", "mean_absolute_error", folder, verbosity=0)
            forecasts = predictor.fit(training, time_limit=time_limit).predict(test)
            seconds = time.perf_counter() - started
            result = {"forecasts": forecasts.tolist(), "seconds": seconds, "models": predictor.model_names()}
        Path(f"{name}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
