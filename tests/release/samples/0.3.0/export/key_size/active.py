def key_size(): return len(weather_key)
