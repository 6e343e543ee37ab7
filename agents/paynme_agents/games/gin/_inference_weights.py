"""The weights of `_inference`, as tools/fit_inference.py prints them."""

INFERENCE_WEIGHTS = (
    {
        "loose": (-0.193, -0.083),
        "loose_pips": (-0.001, 0.006),
        "paired": (0.014, 0.012),
        "outs": (0.091, 0.041),
        "higher": (-0.451, -0.237),
        "taken_loose": (-1.541, -0.183),
        "taken_alone": (-5.395, 1.801),
        "refused_meld": (-1.223, 0.22),
        "refused_addition": (-1.039, 0.078),
        "thrown_partner": (-0.856, 0.119),
        "passed_partner": (-0.4, -0.195),
        "thrown_near": (-0.448, 0.028),
        "ready": (-2.713, 0.529),
    },
)
