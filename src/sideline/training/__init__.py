"""Networks, losses, data, the training loop, conversion and metrics. Needs the `train` extra."""

from sideline.runtime.telemetry import silence

silence()
