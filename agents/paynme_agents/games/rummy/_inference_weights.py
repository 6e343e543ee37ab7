"""The weights of `_inference`, as tools/fit_inference.py prints them."""

INFERENCE_WEIGHTS = (
    {
        "loose": (-0.193, -1.176),
        "loose_pips": (0.007, 0.016),
        "paired": (0.258, 0.409),
        "outs": (0.062, 0.227),
        "higher": (-0.029, -0.03),
        "taken_loose": (-0.514, -0.283),
        "taken_alone": (-3.8, 1.844),
        "refused_meld": (-0.999, -0.823),
        "refused_addition": (-1.501, 0.46),
        "thrown_partner": (-1.8, 0.627),
        "passed_partner": (-0.635, 0.113),
        "thrown_near": (-0.911, 0.349),
        "ready": (-0.262, -0.182),
    },
    {
        "loose": (-0.005, -0.407),
        "loose_pips": (-0.007, 0.016),
        "paired": (0.247, 0.606),
        "outs": (0.017, 0.14),
        "higher": (0.168, -0.324),
        "taken_loose": (-0.02, -0.556),
        "taken_alone": (-2.795, 1.023),
        "refused_meld": (-0.315, -0.509),
        "refused_addition": (-1.672, 0.513),
        "thrown_partner": (-1.648, 0.582),
        "passed_partner": (-0.475, 0.073),
        "thrown_near": (-1.071, 0.382),
        "ready": (-5.554, -2.221),
    },
)
