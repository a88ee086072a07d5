"""Everyday image processing: blur, edges, resizing, white balance and compositing."""

from typing import Literal, TypeVar

import numpy as np

H = TypeVar("H", bound=int)
W = TypeVar("W", bound=int)
H2 = TypeVar("H2", bound=int)
W2 = TypeVar("W2", bound=int)
Grey = np.ndarray[tuple[H, W], np.dtype[np.float64]]
Colour = np.ndarray[tuple[H, W, Literal[3]], np.dtype[np.float64]]

LUMA = [0.299, 0.587, 0.114]
SOBEL = np.outer([1, 2, 1], [-1, 0, 1])


def to_grey(image: Colour[H, W]) -> Grey[H, W]:
    return np.dot(image[..., :3], LUMA)


def blur(image: Grey[H, W], sigma: float) -> Grey[H, W]:
    rows, cols = image.shape
    fy = np.fft.fftfreq(rows)[:, None]
    fx = np.fft.rfftfreq(cols)[None, :]
    response = np.exp(-2 * (np.pi * sigma) ** 2 * (fx**2 + fy**2))
    return np.fft.irfft2(np.fft.rfft2(image) * response, s=(rows, cols))


def edges(image: Grey[H, W]) -> Grey[H, W]:
    rows, cols = image.shape
    padded = np.pad(image, 1, mode="reflect")
    gx, gy = (np.zeros((rows, cols)) for _ in range(2))
    for dy in range(3):
        for dx in range(3):
            shifted = padded[dy : dy + rows, dx : dx + cols]
            gx += SOBEL[dy, dx] * shifted
            gy += SOBEL[dx, dy] * shifted
    return np.hypot(gx, gy)


def resize(image: Colour[H, W], height: H2, width: W2) -> Colour[H2, W2]:
    y = np.linspace(0, image.shape[0] - 1, height)
    x = np.linspace(0, image.shape[1] - 1, width)
    top = np.minimum(y.astype(int), image.shape[0] - 2)
    left = np.minimum(x.astype(int), image.shape[1] - 2)
    wy, wx = (y - top)[:, None, None], (x - left)[None, :, None]
    tall = (1 - wy) * image[top] + wy * image[top + 1]
    return (1 - wx) * tall[:, left] + wx * tall[:, left + 1]


def white_balance(image: Colour[H, W]) -> Colour[H, W]:
    low, high = np.percentile(image, [1, 99], axis=(0, 1))
    return np.clip((image - low) / (high - low), 0, 1)


def vignette(image: Colour[H, W], background: tuple[float, float, float] = (0.0, 0.0, 0.0)) -> Colour[H, W]:
    h, w = image.shape[:2]
    yy, xx = np.ogrid[:h, :w]
    alpha = np.exp(-((yy / h - 0.5) ** 2 + (xx / w - 0.5) ** 2))
    return alpha[..., np.newaxis] * image + (1 - alpha)[..., np.newaxis] * np.asarray(background)


def cartoon(image: Colour[H, W]) -> Colour[H, W]:
    smooth = np.stack([blur(channel, 1.0) for channel in np.moveaxis(image, -1, 0)], axis=-1)
    outline = edges(to_grey(smooth))
    smooth[outline > outline.mean()] = 0
    return smooth


if __name__ == "__main__":
    photo = resize(np.random.default_rng(0).random((11, 14, 3)), 17, 22)
    assert cartoon(vignette(white_balance(photo))).shape == (17, 22, 3)
    assert np.isclose(blur(to_grey(photo), 2.0).mean(), to_grey(photo).mean())
