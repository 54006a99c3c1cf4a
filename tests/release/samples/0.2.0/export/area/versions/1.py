def area(radius: float):
    return 3 * radius**2
