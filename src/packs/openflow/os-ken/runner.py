"""Runs the handlers of an os-ken or Ryu application, one event at a time.

Each line of input has the application's saved fields and an event, and each line of output has the new fields and the
messages that were sent. Nothing is remembered from one line to the next.
"""
import importlib
import importlib.abc
import importlib.util
import inspect
import json
import os
import random
import signal
import sys
import time
import traceback
import warnings

sys.dont_write_bytecode = True
warnings.simplefilter('ignore')
ANSWERS = os.fdopen(os.dup(1), 'w')
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
SECONDS_PER_HANDLER = 10
INSTALLED = [os.path.join(each, '') for each in sys.path if each]
FILE, IGNORES_THREADS = sys.argv[1], sys.argv[2] == 'true'


class Refusal(BaseException):
    """Something that cannot be checked. An application's own `except Exception` does not hide it."""


class RyuAsOsKen(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """os-ken is Ryu under another name."""

    def find_spec(self, name, path, target=None):
        return importlib.util.spec_from_loader(name, self) if name.split('.')[0] == 'ryu' else None

    def exec_module(self, module):
        sys.modules[module.__name__] = importlib.import_module('os_ken' + module.__name__[len('ryu'):])


def is_users(file):
    """Whether a file lies in the application's folder, and is no installed package."""
    folder = os.path.join(os.path.dirname(FILE), '')
    is_installed = file.startswith(tuple(each for each in INSTALLED if not folder.startswith(each)))
    return file == FILE or (file.startswith(folder) and not is_installed)


def refuse_to_users(module, names):
    def guard(name, original):
        def guarded(*args, **kwargs):
            if is_users(sys._getframe(1).f_code.co_filename):
                raise Refusal(f'it calls {module.__name__}.{name}, so its handlers are not deterministic')
            return original(*args, **kwargs)
        return guarded
    for name in names:
        setattr(module, name, guard(name, getattr(module, name)))


def load():
    from os_ken.base import app_manager
    from os_ken.controller import handler
    from os_ken.lib import hub

    def spawn(*args, **kwargs):
        if not IGNORES_THREADS:
            raise Refusal('it starts a thread, which is not explored; give ignoreThreads: true to check its handlers alone')

    def sleep(*args):
        raise Refusal('a handler sleeps')

    hub.spawn = hub.spawn_after = spawn
    hub.sleep = sleep
    app_manager.RyuApp = app_manager.OSKenApp
    sys.meta_path.insert(0, RyuAsOsKen())
    refuse_to_users(time, ['time', 'time_ns', 'monotonic', 'perf_counter'])
    refuse_to_users(random, [name for name in random.__all__ if name.islower() and name != 'seed'])
    sys.path.append(os.path.dirname(FILE))
    spec = importlib.util.spec_from_file_location('checked_application', FILE)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    # The one that osken-manager takes.
    classes = [each for _, each in inspect.getmembers(module, inspect.isclass)
               if issubclass(each, app_manager.OSKenApp) and each.__module__ == spec.name]
    if not classes:
        raise Refusal('it has no class that extends OSKenApp or RyuApp')
    if classes[0]._CONTEXTS:
        raise Refusal(f'it needs other applications, which are not run: {", ".join(classes[0]._CONTEXTS)}')
    app = classes[0]()
    handler.register_instance(app)
    for event in app.event_handlers:
        if event.__module__ != 'os_ken.controller.ofp_event':
            raise Refusal(f'it handles {event.__name__}, which comes from another application')
    return app, set(vars(app_manager.OSKenApp()))


def described(error):
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    place = f'{os.path.basename(frames[-1].filename)}:{frames[-1].lineno}' if frames else os.path.basename(FILE)
    return f'{place}: {error}' if isinstance(error, Refusal) else f'{place}: {type(error).__name__}: {error}'


def answer(result):
    print(json.dumps(result), file=ANSWERS, flush=True)


def hang(*args):
    raise Refusal(f'a handler ran for more than {SECONDS_PER_HANDLER} s')


def main():
    if importlib.util.find_spec('os_ken') is None:
        return answer({'error': f'{sys.executable} has no os_ken; run: sudo apt-get install -y python3-os-ken'})
    try:
        app, own_fields = load()
        from everypath_messages import Switches
        from everypath_snapshots import Snapshots
        switches = Switches(app, Refusal)
        modules = [each for each in list(sys.modules.values()) if is_users(getattr(each, '__file__', None) or '/')]
        snapshots = Snapshots(app, own_fields, modules, switches, Refusal)
        handles = [event.__name__ for event in app.event_handlers]
        answer({'name': type(app).__name__, 'version': switches.version, 'handles': handles, **snapshots.save()})
    except BaseException as error:
        return answer({'error': described(error)})

    def run(saved, event):
        snapshots.restore(saved)
        return {'sent': switches.deliver(event), **snapshots.save()}

    signal.signal(signal.SIGALRM, hang)
    for line in sys.stdin:
        signal.alarm(SECONDS_PER_HANDLER)
        try:
            result = run(*json.loads(line))
            if run(*json.loads(line)) != result:
                raise Refusal('a handler is not deterministic, or keeps something outside its fields and globals')
        except BaseException as error:
            result = {'error': described(error)}
        signal.alarm(0)
        answer(result)


main()
