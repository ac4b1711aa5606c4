"""Saves and restores all that an application can change: its fields, and the data of its modules and classes."""
import base64
import inspect
import io
import logging
import pickle
import types

from oslo_config import cfg


def is_data(name, item):
    is_code = inspect.ismodule(item) or inspect.isclass(item) or inspect.isroutine(item) or hasattr(item, '__get__')
    return not (name.startswith('__') or name in ('OFP_VERSIONS', '_CONTEXTS', '_EVENTS') or is_code)


def plain(item, depth=0):
    """For invariants and traces to read."""
    if isinstance(item, (bool, int, float, str, type(None))):
        return item if not isinstance(item, float) or abs(item) < 1e308 else str(item)
    if depth < 8 and isinstance(item, dict):
        return {str(plain(key, depth + 1)): plain(each, depth + 1) for key, each in item.items()}
    if depth < 8 and isinstance(item, (list, tuple, set, frozenset)):
        members = [plain(each, depth + 1) for each in item]
        return members if isinstance(item, (list, tuple)) else sorted(members, key=str)
    return type(item).__name__


class Snapshots:
    def __init__(self, app, own_fields, modules, switches, refusal):
        self.app, self.own_fields, self.switches, self.refusal = app, own_fields, switches, refusal
        classes = [each for module in modules for each in vars(module).values()
                   if inspect.isclass(each) and each.__module__ == module.__name__]
        self.holders = [app, *modules, *classes]
        # Each process finds the same code under the same name, so a snapshot can be restored by another.
        self.code = {}
        for holder in self.holders[1:]:
            for item in vars(holder).values():
                if inspect.isfunction(item):
                    self.note_code(item.__code__, item.__globals__)
        for module in modules:
            if hasattr(module.__loader__, 'get_code'):
                self.note_code(module.__loader__.get_code(module.__name__), vars(module))

    def note_code(self, code, scope):
        self.code[self.name_of(code)] = (code, scope)
        for inner in code.co_consts:
            if inspect.iscode(inner):
                self.note_code(inner, scope)

    @staticmethod
    def name_of(code):
        constants = [each for each in code.co_consts if not inspect.iscode(each)]
        return f'{code.co_name} {code.co_firstlineno} {code.co_code.hex()} {code.co_names} {constants}'

    def data_of(self, holder):
        if holder is self.app:
            return {name: item for name, item in vars(holder).items() if name not in self.own_fields}
        return {name: item for name, item in vars(holder).items() if is_data(name, item)}

    def persistent_id(self, item):
        if item is self.app or item is cfg.CONF:
            return ('app',) if item is self.app else ('options',)
        if isinstance(item, self.switches.Datapath):
            return ('datapath', item.id)
        if isinstance(item, logging.Logger):
            return ('logger', item.name)
        if inspect.ismodule(item):
            return ('module', item.__name__)
        if inspect.isfunction(item) and '<' in item.__qualname__ and not item.__closure__ and not item.__defaults__:
            return ('function', self.name_of(item.__code__)) if self.name_of(item.__code__) in self.code else None
        return None

    def persistent_load(self, reference):
        kind, *key = reference
        return {
            'app': lambda: self.app,
            'options': lambda: cfg.CONF,
            'datapath': self.switches.datapath,
            'logger': logging.getLogger,
            'module': lambda name: __import__(name, fromlist=['']),
            'function': lambda name: types.FunctionType(*self.code[name]),
        }[kind](*key)

    def save(self):
        class Pickler(pickle._Pickler):
            def memoize(self, item):
                # Whether two equal strings are one object depends on history, and must not make two states.
                if not isinstance(item, (str, bytes, tuple)):
                    super().memoize(item)

        data = [self.data_of(holder) for holder in self.holders]
        buffer = io.BytesIO()
        pickler = Pickler(buffer, 4)
        pickler.persistent_id = self.persistent_id
        try:
            pickler.dump((data, self.switches.save()))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise self.refusal(f'its fields cannot be saved: {error}')
        return {'saved': base64.b64encode(buffer.getvalue()).decode(), 'fields': plain(data[0])}

    def restore(self, saved):
        class Unpickler(pickle.Unpickler):
            persistent_load = self.persistent_load

        self.switches.datapaths.clear()
        data, switches = Unpickler(io.BytesIO(base64.b64decode(saved))).load()
        self.switches.restore(switches)
        for holder, items in zip(self.holders, data):
            for name in self.data_of(holder).keys() - items.keys():
                delattr(holder, name)
            for name, item in items.items():
                if holder is self.app:
                    vars(holder).pop(name, None)
                setattr(holder, name, item)
