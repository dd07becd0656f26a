import howdah


@howdah.hookimpl
def howdah_input_formats():
    return {"access-log": "accesslog.format:AccessLog"}
