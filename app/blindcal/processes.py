"""Other processes on this machine."""


def has_ended(pid: int) -> bool:
    """The child of a killed server stays listed until something reaps it."""
    import psutil  # slow to load, and most commands never ask

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
