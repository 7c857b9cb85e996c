def printed(rules):
    """Print rules as the releases did, which had no line to say that the first rule decides."""
    return str(rules).removesuffix("\nPREDICT FIRST")
