"""What the three baselines share: their arguments, their folds and their score."""

import argparse
import json
from pathlib import Path

import pandas as pd
from PIL import Image
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold


def arguments(description: str, epochs: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", type=Path, help="CSV with path, label and, optionally, fold")
    parser.add_argument("--group", help="column to keep within one fold, if there is no fold column")
    parser.add_argument("--model", default="resnet18.a1_in1k", help="timm name")
    parser.add_argument("--random-weights", action="store_true", help="for timing only")
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--folds", type=int, default=5, help="run only the first N of the folds")
    return parser.parse_args()


def read_table(args: argparse.Namespace) -> pd.DataFrame:
    table = pd.read_csv(args.table, dtype=str)
    table["path"] = [str(args.table.parent / path) for path in table["path"]]
    table["target"] = table["label"].astype("category").cat.codes.astype(int)
    if "fold" not in table:
        splitter = (StratifiedGroupKFold if args.group else StratifiedKFold)(5, shuffle=True, random_state=0)
        groups = table[args.group] if args.group else None
        table["fold"] = 0
        for fold, (_, test) in enumerate(splitter.split(table, table["target"], groups)):
            table.loc[test, "fold"] = fold
    table["fold"] = table["fold"].astype(int)
    table["predicted"] = -1
    return table


class Images:
    """A map-style data set over the rows of a table."""

    def __init__(self, rows: pd.DataFrame, transform) -> None:
        self.items = list(zip(rows["path"], rows["target"], strict=True))
        self.transform = transform

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int):
        path, target = self.items[index]
        return self.transform(Image.open(path).convert("RGB")), target


def print_score(table: pd.DataFrame) -> None:
    done = table[table["predicted"] >= 0]
    score = balanced_accuracy_score(done["target"], done["predicted"]) if len(done) else 0.0
    print(json.dumps({"balanced_accuracy": round(score, 4), "samples": len(done)}))
