FAULT = "data_race"


def inputs(rng, **_):
    return {"ticket": [0]}
