"""The short-time Fourier transform, its inverse, and mel-frequency cepstral coefficients."""

from typing import Literal, TypeVar

import numpy as np
from numpy import fft

N = TypeVar("N", bound=int)
T = TypeVar("T", bound=int)
M = TypeVar("M", bound=int)
C = TypeVar("C", bound=int)
Real = np.dtype[np.float64]
Complex = np.dtype[np.complex128]
Bins = Literal[33]

RATE = 8000
FRAME = 64
HOP = FRAME // 4
WINDOW = np.hanning(FRAME)


def stft(signal: np.ndarray[tuple[N], Real]) -> np.ndarray[tuple[Bins, int], Complex]:
    starts = np.arange(0, len(signal) - FRAME + 1, HOP)
    frames = signal[starts[:, None] + np.arange(FRAME)]
    return fft.rfft(frames * WINDOW, axis=1).T


def istft(spectrum: np.ndarray[tuple[Bins, T], Complex], length: N) -> np.ndarray[tuple[N], Real]:
    frames = fft.irfft(spectrum, axis=0) * WINDOW[:, None]
    signal, overlap = np.zeros(length), np.zeros(length)
    for t, frame in enumerate(frames.T):
        span = slice(t * HOP, t * HOP + FRAME)
        signal[span] += frame
        overlap[span] += WINDOW**2
    return signal / np.maximum(overlap, 1e-12)


def mel_filters(bands: M) -> np.ndarray[tuple[M, Bins], Real]:
    def to_hertz(mel):
        return 700 * (10 ** (mel / 2595) - 1)

    edges = to_hertz(np.linspace(0, 2595 * np.log10(1 + RATE / 1400), bands + 2))
    ramps = np.subtract.outer(edges, fft.rfftfreq(FRAME, 1 / RATE))
    widths = np.diff(edges)
    rising = -ramps[:-2] / widths[:-1, None]
    falling = ramps[2:] / widths[1:, None]
    filters = np.maximum(0, np.minimum(rising, falling))
    return filters / filters.sum(axis=1, keepdims=True)


def cepstrum(spectrum: np.ndarray[tuple[Bins, T], Complex], bands: int, count: C) -> np.ndarray[tuple[T, C], Real]:
    energies = np.log(mel_filters(bands) @ np.abs(spectrum) ** 2 + 1e-10)
    basis = np.cos(np.pi / bands * np.outer(np.arange(count), np.arange(bands) + 0.5))
    coefficients = (basis @ energies).T
    return coefficients - coefficients.mean(axis=0)


def centroids(spectrum: np.ndarray[tuple[Bins, T], Complex]) -> np.ndarray[tuple[T], Real]:
    magnitude = abs(spectrum)
    return fft.rfftfreq(FRAME, 1 / RATE) @ magnitude / magnitude.sum(axis=0)


if __name__ == "__main__":
    tone = np.sin(2 * np.pi * 1000 * np.arange(400) / RATE)
    transformed = stft(tone)
    assert np.allclose(istft(transformed, 400)[1:-1], tone[1:-1])
    assert cepstrum(transformed, 10, 6).shape == (22, 6)
    assert np.allclose(centroids(transformed), np.full(22, 1000), rtol=0.02)
