import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes


@pytest.fixture(scope="session")
def diabetes():
    return load_diabetes(return_X_y=True, scaled=False)


@pytest.fixture(scope="session")
def wide():
    random = np.random.default_rng(1)
    x = random.standard_normal((70, 400))
    return x, x[:, 0] - 2 * x[:, 1] + random.standard_normal(70)


@pytest.fixture
def houses():
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 200, 120),
            "rooms": random.integers(1, 7, 120),
            "roof": random.choice(["tile", "slate", "tin"], 120),
            "state": pd.Categorical(random.choice(["poor", "good"], 120), ["poor", "ruined", "good"]),
            "garden": random.random(120) < 0.5,
        }
    )
    return frame.assign(price=frame.area + 30 * (frame.roof == "tile") + 20 * frame.garden + random.normal(0, 9, 120))
