"""Generated orders in a usual Kaggle layout. Whether one is returned depends on its shop, day, price and note."""

from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.submissions import write_csv

SHOPS, PRODUCTS = 12, 25
REGIONS = {"north": 0.6, "south": -0.5, "coast": 0.0}
OPENINGS = {"gift for a friend": -0.8, "not sure of the size": 1.2, "same as last time": -1.0, "need it by friday": 0.4}
ENDINGS = (
    "please ring the bell",
    "leave it next door",
    "thank you very much",
    "call before you come",
    "no rush at all",
)


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + rows // 3
    shops = pd.DataFrame({"shop": 101 + np.arange(SHOPS), "region": np.resize(list(REGIONS), SHOPS)})
    shops["floor_area"] = rng.integers(80, 900, SHOPS)
    shop, product, opening = (rng.integers(count, size=total) for count in (SHOPS, PRODUCTS, len(OPENINGS)))
    days = pd.Timestamp(2023, 1, 1) + pd.to_timedelta(rng.integers(540, size=total), "D")
    price, age = rng.lognormal(3.4, 0.7, total).round(2), rng.integers(18, 80, total)
    orders = pd.DataFrame(
        {
            "id": np.arange(total),
            "date": days.strftime("%Y-%m-%d"),
            "shop": shops["shop"].to_numpy()[shop],
            "product": rng.permutation(9000)[:PRODUCTS][product],
            "price": price,
            "age": np.where(rng.random(total) < 0.1, np.nan, age),
            "member": rng.choice(["TRUE", "FALSE"], total),
            "note": np.array(list(OPENINGS), object)[opening] + " and " + rng.choice(ENDINGS, total),
        }
    )
    risk = (
        1.3 * (np.log(price) - 3.4)
        - 0.03 * (age - 48)
        + 0.8 * (days.day_of_week >= 5)
        - 0.6 * (orders["member"] == "TRUE")
    )
    risk += shops["region"].map(REGIONS).to_numpy()[shop] + rng.normal(0, 0.6, PRODUCTS)[product]
    risk += np.array(list(OPENINGS.values()))[opening] + rng.logistic(0, 0.7, total)
    write_csv(folder / "train.csv", orders.assign(returned=(risk > 0.5).astype(int))[:rows])
    write_csv(folder / "test.csv", orders[rows:])
    write_csv(folder / "shops.csv", shops)
    write_csv(folder / "sample_submission.csv", orders[["id"]][rows:].assign(returned=0.5))
