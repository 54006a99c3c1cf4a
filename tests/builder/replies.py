"""What a model might write, for the builder's tests."""


def block(code, call=""):
    return f"```python\n{code.strip()}\n\n{call}\n```"


def pick(function, **arguments):
    return {"call": {"function": function, **({"arguments": arguments} if function != "none" else {})}}


TO_FAHRENHEIT = '''
def celsius_to_fahrenheit(celsius: float) -> float:
    """Convert Celsius to Fahrenheit."""
    return celsius * 9 / 5 + 32
'''
TO_CELSIUS = '''
def fahrenheit_to_celsius(fahrenheit: float) -> float:
    """Convert Fahrenheit to Celsius."""
    return (fahrenheit - 32) * 5 / 9
'''
REQUEST = "Convert 37.5 degrees Celsius to Fahrenheit"
GOOD = block(TO_FAHRENHEIT, "celsius_to_fahrenheit(37.5)")


def told(model):
    """The last thing that the model was told."""
    return model.requests[-1].messages[-1]["content"]


def own(fz):
    return [record.name for record in fz.host.registry.all(builtin=False)]
