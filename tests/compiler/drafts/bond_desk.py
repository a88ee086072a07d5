"""Finance: the yields of bonds by Newton's method, a curve's factors, and a trading rule with a stop-loss."""

from typing import NamedTuple

import typedtensor as tt
from typedtensor import L, Matrix, Vector


class Bond(NamedTuple):
    coupon: float
    years: int
    price: float


@tt.unroll
def yield_of(bond: Bond) -> float:
    if bond.price <= 0:
        raise ValueError(f"A bond cannot cost {bond.price}")
    rate = bond.coupon / bond.price
    for _ in range(20):
        discount = (1 + rate) ** -bond.years
        value = bond.coupon * (1 - discount) / rate + 100 * discount
        slope = (100 - bond.coupon / rate) * -bond.years * discount / (1 + rate) - bond.coupon * (
            1 - discount
        ) / rate**2
        if abs(value - bond.price) < 1e-10:
            break
        rate -= (value - bond.price) / slope
    return rate


@tt.unroll
def level_and_share(history: Matrix[L[8], L[4], float]) -> tuple[Vector[L[4], float], float]:
    centred = history - history.mean(axis=0)
    variances, factors = tt.linalg.eigh(centred.T @ centred / 7)
    level = factors[:, variances.argmax()]
    return (level if level.sum() > 0 else -level), variances[-1] / variances.sum()


class Account(NamedTuple):
    cash: float
    units: int
    entry: float
    is_stopped: bool


def trade(account: Account, price: float) -> tuple[Account, float]:
    cash, units, entry, is_stopped = account
    if units and not 0.97 * entry < price < 1.05 * entry:
        cash, units, is_stopped = cash + units * price, 0, price < entry
    elif not units and not is_stopped and price < 99:
        units, entry = int(cash // price), price
        cash -= units * price
    return Account(cash, units, entry, is_stopped), cash + units * price


def run() -> tuple[object, ...]:
    count = tt.arange(32)
    bonds = Bond(2.0 + count % 5, 1 + count % 9, 100 + 4 * tt.sin(count * 1.7))
    yields = yield_of.batched(bonds)
    account, worth = tt.scan(trade, Account(10_000, 0, 0.0, False), bonds.price)
    return yields, level_and_share(yields.reshape((8, 4))), account.units, worth
