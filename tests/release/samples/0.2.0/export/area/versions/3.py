def area(radius: float):
    return round(3.14159 * radius**2, 2)
