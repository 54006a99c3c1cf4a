def volume(radius, height=2): return area(radius) * height
