"""The resumable training loop. Under `torchrun`, the processes average their gradients."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from safetensors.torch import save_file
from torch import Tensor, nn

from sideline.training.depthwise import freeze_slow_depthwise
from sideline.training.detector.losses import Targets, detection_loss
from sideline.training.detector.network import DetectorNetwork, decode
from sideline.training.detector.samples import Sampler
from sideline.training.optimiser import Optimiser


@dataclass(frozen=True)
class Schedule:
    """The rate warms up, holds until step `decay_from`, then falls in a line to nearly nothing."""

    steps: int
    decay_from: int
    warm_up: int = 150
    batch: int = 12  # for each process
    rate: float = 3e-3
    backbone_rate: float = 1.2e-3
    weight_decay: float = 0.05
    average_steps: int = 400  # memory of the weight average
    save_every: int = 100
    seed: int = 0
    compile: bool = True

    def share_of_peak(self, step: int) -> float:
        return min((step + 1) / self.warm_up, 1.0, 0.01 + (self.steps - step) / (self.steps - self.decay_from))


def _batch(sampler: Sampler, size: int, seed: list[int], device: torch.device) -> tuple[Tensor, Targets]:
    rng = np.random.default_rng(seed)
    pictures, labels = zip(*(sampler(rng) for _ in range(size)), strict=True)
    rows = torch.from_numpy(np.vstack(labels)).float().to(device)
    image = torch.from_numpy(np.repeat(np.arange(size), [len(own) for own in labels])).to(device)
    images = torch.from_numpy(np.stack(pictures)).to(device).permute(0, 3, 1, 2) / 255
    return images, Targets(image, rows[:, 4].long(), rows[:, :4])


def _average_gradients(parameters: list[nn.Parameter]) -> None:
    gradients = [p.grad for p in parameters if p.grad is not None]
    flat = torch.cat([gradient.flatten() for gradient in gradients]) / dist.get_world_size()
    dist.all_reduce(flat)
    for gradient, part in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(part.view(gradient.shape))


def train(model: DetectorNetwork, sampler: Sampler, schedule: Schedule, folder: Path) -> None:
    """Train up to `schedule.steps`, going on from `folder/state.pt` if it is there.

    The averaged weights are kept in `folder/weights.safetensors`. Samples depend only on the seed,
    the step and the process, so a resumed run repeats an unbroken one.
    """
    rank, together = int(os.environ.get("RANK", 0)), "RANK" in os.environ
    device = torch.device("cuda", rank) if torch.cuda.is_available() else torch.device("cpu")
    if together:
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    model.backbone.stem.eval().requires_grad_(False)
    freeze_slow_depthwise(model)
    backbone = [p for p in model.backbone.parameters() if p.requires_grad]
    added = [p for name, p in model.named_parameters() if not name.startswith("backbone.")]
    optimiser = Optimiser([(backbone, schedule.backbone_rate), (added, schedule.rate)], schedule.weight_decay)
    live = model.state_dict()
    average, start = {name: value.clone() for name, value in live.items()}, 0

    folder.mkdir(parents=True, exist_ok=True)
    if (folder / "state.pt").exists():
        saved = torch.load(folder / "state.pt", map_location=device, weights_only=True)
        model.load_state_dict(saved["model"])
        optimiser.restore(saved["optimiser"])
        average, start = saved["average"], saved["step"]
    if together:
        for value in live.values():
            shared = value.contiguous()
            dist.broadcast(shared, 0)
            value.copy_(shared)

    forward = torch.compile(model) if schedule.compile else model
    history, since = [], time.monotonic()
    for step in range(start, schedule.steps):
        images, targets = _batch(sampler, schedule.batch, [schedule.seed, step, rank], device)
        with torch.autocast(device.type, torch.bfloat16):
            maps = forward(images)
        score_loss, box_loss = detection_loss(*decode(maps), targets, model.preset.box_loss)
        model.zero_grad()
        (score_loss + box_loss).backward()
        if together:
            _average_gradients(backbone + added)
        nn.utils.clip_grad_norm_(backbone + added, 10.0, error_if_nonfinite=True)
        optimiser.step(schedule.share_of_peak(step))
        for name, value in live.items():
            if value.is_floating_point():
                average[name].lerp_(value, 1 / min(1 + step / 10, schedule.average_steps))
        history.append((score_loss.item(), box_loss.item()))

        done = step + 1
        if rank == 0 and (done % schedule.save_every == 0 or done == schedule.steps):
            state = {"model": live, "optimiser": optimiser.state(), "average": average, "step": done}
            torch.save(state, folder / "saving")
            (folder / "saving").replace(folder / "state.pt")
            save_file({name: value.contiguous() for name, value in average.items()}, folder / "saving")
            (folder / "saving").replace(folder / "weights.safetensors")
            (score, box), pace = np.mean(history, 0), (time.monotonic() - since) / len(history)
            print(f"step {done}/{schedule.steps}  score {score:.3f}  box {box:.3f}  {pace:.3f} s a step", flush=True)
            history, since = [], time.monotonic()
    if together:
        dist.destroy_process_group()
