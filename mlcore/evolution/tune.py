VALUES: dict = {}


def T(name, default):
    return VALUES.get(name, default)
