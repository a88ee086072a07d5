"""Pharmacology: a two-compartment model with saturable clearance is fitted to measurements by Gauss-Newton."""

import numpy as np

import typedtensor as tt

DT = 0.25
DOSES = np.where(np.arange(48) % 16 == 0, 100.0, 0.0)


def rates(amounts, parameters):
    absorption, capacity, exchange = np.exp(parameters)
    gut, blood, tissue = amounts
    cleared = capacity * blood / (20 + blood) if blood > 0 else 0
    moved = exchange * (blood - tissue)
    return np.array([-absorption * gut, absorption * gut - cleared - moved, moved])


def concentrations(parameters):
    def step(amounts, dose):
        amounts = amounts.copy()
        amounts[0] += dose
        amounts += DT * rates(amounts + DT / 2 * rates(amounts, parameters), parameters)
        return amounts, amounts[1] / 40

    return tt.scan(step, np.zeros(3), DOSES)[1][::4]


@tt.unroll
def improve(parameters, measured):
    slope = tt.jacobian(concentrations)(parameters)
    change, *_ = np.linalg.lstsq(slope, measured - concentrations(parameters), rcond=None)
    length = np.linalg.norm(change)
    if length > 0.5:
        change *= 0.5 / length
    return parameters + change


def run():
    measured = concentrations(np.log([1.2, 30.0, 0.4]))
    parameters = np.log([0.8, 20.0, 0.6])
    for _ in range(8):
        parameters = improve(parameters, measured)
    return np.exp(parameters)
