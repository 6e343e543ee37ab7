"""The kernels of the `cards` network against torch."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from paynme_env import PayMeRules
from paynme_env.features import SolverFeatures
from paynme_training import as_agent, make_vec_env
from paynme_training.networks import Cards, Choices, _side_by_side
from paynme_training.sb3 import NetworkPolicy
from support.small import every_game, positions


def trial(rules, width):
    torch.manual_seed(0)
    module, (observation, masks) = Cards(SolverFeatures(rules, version=1), width), positions(rules)
    with torch.no_grad():
        for weight in module.parameters():
            weight += torch.randn_like(weight) / 10
    return module, torch.from_numpy(module.features(observation)), torch.from_numpy(masks != 0)


@every_game
@pytest.mark.parametrize("width", [1, 13, 48])
def test_the_kernels_give_torchs_outputs_and_gradient(rules, width):
    module, inputs, masks = trial(rules, width)
    by_logit, by_value, found = torch.randn(masks.shape) * masks, torch.randn(len(masks)), []
    for logits, values in (module(inputs, masks), module.in_torch(inputs)):
        loss = (logits * by_logit).sum() + (values * by_value).sum()
        found.append([logits * masks, values, *torch.autograd.grad(loss, module.parameters())])
    for ours, theirs in zip(*found, strict=True):
        assert (ours - theirs).abs().max() <= 1e-4 * theirs.abs().max() + 1e-6


@every_game
def test_a_row_is_rated_alike_in_any_batch(rules):
    module, inputs, masks = trial(rules, 24)
    together = module(inputs, masks)
    for part in (slice(1), slice(3, 10)):
        assert all(map(torch.equal, module(inputs[part], masks[part]), (t[part] for t in together)))


@every_game
def test_rating_directly_gives_the_same_choices(rules):
    module, inputs, masks = trial(rules, 8)
    (logits, values), (choices, again) = module(inputs, masks), module.rate(inputs, masks)
    assert torch.equal(choices.log_chances, Choices(logits, masks).log_chances)
    assert torch.equal(values, again)


def test_nonsense_is_refused_or_rated_without_a_crash():
    module, inputs, masks = trial(PayMeRules(), 8)
    with pytest.raises(ValueError, match="the network reads"):
        module(inputs[:, 1:], masks)
    for no_features in (inputs.numpy(), inputs.short()):
        with pytest.raises(ValueError, match="solver features as a torch tensor"):
            module(no_features, masks)
    for junk in (0, 1e9, -5, np.nan):
        logits, values = module(torch.full_like(inputs, junk), torch.ones_like(masks))
        (logits.sum() + values.sum()).backward()
        assert logits.shape == masks.shape
    assert module(inputs[:0], masks[:0])[0].shape == (0, masks.shape[1])


def test_choices_are_a_masked_categorical():
    torch.manual_seed(0)
    logits, masks = torch.randn(50, 109), torch.rand(50, 109) < 0.05
    masks[:, 108] = True
    ours = Choices(logits, masks)
    theirs = torch.distributions.Categorical(logits=logits.masked_fill(~masks, -1e9))
    actions = ours.sample()
    torch.testing.assert_close(ours.log_chance(actions), theirs.log_prob(actions))
    torch.testing.assert_close(ours.entropy(), theirs.entropy())
    assert (ours.best() == theirs.probs.argmax(1)).all()
    drawn = Choices(logits[:1].expand(20_000, -1), masks[:1].expand(20_000, -1)).sample()
    assert (torch.bincount(drawn, minlength=109) / 20_000 - theirs.probs[0]).abs().max() < 0.015
    with pytest.raises(ValueError, match="row 0 allows no action"):
        Choices(logits, torch.zeros_like(masks))
    with pytest.raises(ValueError, match=r"not \(50, 109\) and \(9, 109\)"):
        Choices(logits, masks[:9])
    assert (ours.log_chance(masks.int().argmin(1)) == -torch.inf).all()


@pytest.mark.slow
@pytest.mark.parametrize("lookahead", [False, True])
def test_a_network_policy_plays_as_its_network_does(lookahead, tmp_path):
    rules = PayMeRules()
    features, (observation, masks) = SolverFeatures(rules, lookahead), positions(rules)
    env = make_vec_env(rules, 4, features=features)
    options = {"n_steps": 4, "batch_size": 16, "seed": 0, "device": "cpu"}
    options["policy_kwargs"] = {"network": lambda: Cards(features, 8)}
    model = MaskablePPO(NetworkPolicy, env, **options).learn(16)
    model.save(tmp_path / "model.zip")
    inputs = torch.from_numpy(features(observation))
    choices, _ = model.policy.net.rate(inputs, torch.tensor(masks))
    for each in (model, MaskablePPO.load(tmp_path / "model.zip", device="cpu")):
        assert (as_agent(each)(rules, 0).act(observation, masks) == choices.best().numpy()).all()
    found = model.policy.get_distribution(inputs, masks).log_prob(choices.best())
    torch.testing.assert_close(found, choices.log_chance(choices.best()))


def test_another_device_lists_the_legal_actions_alike():
    class Elsewhere(torch.Tensor):
        is_cpu = False

    masks = torch.rand(40, 109, generator=torch.Generator().manual_seed(0)) < 0.2
    assert all(map(torch.equal, _side_by_side(masks), _side_by_side(masks.as_subclass(Elsewhere))))
