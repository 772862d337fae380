"""Beyond the main workloads: prediction by every model, small tables, float64 and sparse input."""

from functools import partial
from typing import Any

from inputs import Split, correlated, fashion, float64, mixture, ratings, tabular, text
from workloads import RAW, Workload, lloyd

Row = tuple[str, partial[Split], str, dict[str, Any]]  # algorithm, input, quality, options

BOOST = {"rounds": 50, "depth": 6, "leaves": 64, "rate": 0.1}
MANY = partial(correlated, 50_000, 64, 2, 2_000_000)
MANY_MIXED = partial(tabular, 50_000, 28, 2, 2_000_000)
FEW = partial(tabular, 4000, 28, 2, 50_000)
PRECISE = partial(float64, "correlated", 1_000_000, 64, 2)
PRECISE_MIXED = partial(float64, "tabular", 200_000, 28, 2)
WORDS = partial(text, 100_000, 50_000, 40, 2)

PREDICT: list[Row] = [
    ("linear", partial(correlated, 50_000, 64, 0, 2_000_000), "rmse", {"l2": 1, **RAW}),
    ("logistic", MANY, "objective", {"l2": 1, **RAW}),
    ("bayes", MANY, "accuracy", {"kind": "gaussian"}),
    ("tree", MANY_MIXED, "accuracy", {"depth": 8}),
    ("adaboost", partial(tabular, 20_000, 28, 2, 500_000), "accuracy", {"rounds": 50, "depth": 1}),
    ("kmeans", MANY, "inertia", lloyd(64, 10)),
    ("pca", MANY, "variance", {"components": 8}),
    ("als", partial(ratings, 100_000, 10_000, 5_000_000), "rmse", {"rank": 32, "iterations": 3, "l2": 15}),
    ("tsne", partial(fashion, 10_000, 50), "neighbours", {"perplexity": 30}),
    ("umap", partial(fashion, 10_000, 50), "neighbours", {"neighbors": 15}),
]

SMALL: list[Row] = [
    ("linear", partial(correlated, 4000, 28, 0), "rmse", {"l2": 1, **RAW}),
    ("logistic", FEW, "objective", {"l2": 1, **RAW}),
    ("svm", FEW, "accuracy", {"kernel": "rbf", "cost": 1, "gamma": 0.03, **RAW}),
    ("forest", FEW, "accuracy", {"trees": 100}),
    ("boost", FEW, "log-loss", BOOST),
    ("kmeans", partial(mixture, 4000, 28, 10), "inertia", lloyd(10, 20)),
]

FLOAT64: list[Row] = [
    ("linear", partial(float64, "correlated", 1_000_000, 64, 0), "rmse", {"l2": 1, **RAW}),
    ("logistic", PRECISE, "objective", {"l2": 1, **RAW}),
    ("pca", PRECISE, "variance", {"components": 8}),
    ("kmeans", PRECISE, "inertia", lloyd(32, 20)),
    ("boost", PRECISE_MIXED, "log-loss", BOOST),
]

SPARSE: list[Row] = [
    ("linear", partial(text, 100_000, 50_000, 40, 0), "rmse", {"l2": 1, **RAW}),
    ("kmeans", WORDS, "inertia", {"clusters": 20, "iterations": 20, "tolerance": 0}),
    ("pca", WORDS, "variance", {"components": 16}),
    ("boost", WORDS, "log-loss", BOOST),
]


def family(name: str, rows: list[Row], **more: Any) -> list[Workload]:
    return [Workload(f"{name}-{row[0]}", *row, **more) for row in rows]


WIDER_WORKLOADS = [
    *family("predict", PREDICT, stages=("predict",)),
    *family("small", SMALL, whole_process=True),
    *family("float64", FLOAT64),
    *family("sparse", SPARSE),
]
