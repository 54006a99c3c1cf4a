def area(radius: float):
    return 3.14 * radius**2
