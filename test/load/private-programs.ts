/** Bodies of functions. `log` notes a value, and `attempt` the result of a function or the kind of error it throws. */
export const PROGRAMS = {
  'reads and writes': `class A { #x = 1; #y; go() { this.#y ??= 2; this.#x += this.#y; this.#x **= 2; this.#y &&= 7;
    return [this.#x++, --this.#x, this.#y, typeof this.#x]; } } log(new A().go());`,
  'no semicolons': `class A { a = 1
    #b = 2
    #c
    d = 4
    #e() { return 5 }
    static #f = 6
    f
    get #g() { return 7 }
    all() { const x = 1
      this.#c = x
      return(this).#b + this.#c + this.#e() + A.#f + this.#g } } log(new A().all(), new A());`,
  minified: `class A{#a=1;#b=this.#a;static#c=A;#d(){return#a in this}e(){return[this.#b,this.#d(),new A.#c().#a]}#f=this.#a}log(new A().e())`,
  'destructuring and loop targets': `class A { #a; #b; #c; go() { [this.#a, this.#b = 5, ...this.#c] = [1, undefined, 3];
    log(this.#a, this.#b, this.#c); ({ x: this.#a, ...this.#b } = { x: 8, y: 9 }); log(this.#a, this.#b);
    for (this.#a of [1, 2]) log(this.#a); for (this.#a in { k: 1 }) log(this.#a); } } new A().go();`,
  'the order of fields': `class B { constructor() { log('base'); } } class A extends B { a = log('a'); #b = log('b', this.c);
    c = log('c'); #d = log('d'); constructor(x = log('parameter')) { log('before'); (() => super())(); log('after'); } } new A();
    class C { #x = 3; constructor(y = this.#x) { log(y); } } new C();`,
  'a field that is not there yet': `class A { a = attempt(() => this.#b); has = log(#b in this, #m in this, this.#m()); #b = 1; #m() { return 2; } } new A();`,
  'a method that is not there yet': `class B { #own = 1; constructor() { attempt(() => this.hook()); } }
    class A extends B { #x; #m() { return 1; } hook() { return this.#m(); } } log(new A().hook());`,
  'foreign objects': `class A { #x = 1; #m() {} get #g() { return 1; } static try(o) { attempt(() => o.#x); attempt(() => (o.#x = log('value')));
    attempt(() => o.#m(log('argument'))); attempt(() => o.#g); attempt(() => [#x in o, #m in o]); } }
    class Other { #x = 2; #m() {} get #g() { return this.#x; } }
    for (const o of [new A(), {}, null, 1, new Other(), Object.create(new A()), Object.create(A.prototype), { ...new A() }, A]) A.try(o);`,
  'only methods': `class A { #m() { return 1; } static has(o) { return #m in o && o.#m(); } } log(A.has(new A()), A.has(Object.create(A.prototype)));`,
  'methods and accessors': `class B { hi() { return 'hi'; } } class A extends B { #v = 0; get #g() { return this.#v; } set #g(v) { this.#v = v * 2; }
    get #r() { return 1; } set #w(v) {} #m() { return super.hi() + this.#v; } *#gen() { yield this.#v; } async #later() {}
    go() { this.#g += 2; log(this.#g, this.#m(), (this.#m)(), [...this.#gen()], this.#m.name, this.#m === new A().#m, this.#later() instanceof Promise);
      attempt(() => (this.#r = 1)); attempt(() => this.#w); attempt(() => (this.#m = 1)); attempt(() => (0, this.#m)()); } } new A().go();`,
  'functions in fields': `class A { #f = function () { return this; }; #arrow = () => this; #C = class { #z = 1; z = this.#z; }; #none; #n = 1;
    #tag(parts, x) { return [this === a, parts[0], x]; } #ns = { K: Map };
    go() { log(this.#f() === this, this.#arrow.name, this.#C.name, new this.#C().z, new this.#ns.K().size, this.#none?.(log('no')), this.#tag\`t\${1}\`);
      attempt(() => this.#n()); } } const a = new A(); a.go();`,
  'optional chains': `class A { #x = { y: 1 }; #self = this; #nothing; #m() { return this; } me = this; f() { return this; } g() {}
    static try(o) { for (const f of [() => o?.#x.y, () => o?.me.#x.y, () => o?.missing.#x, () => o?.missing?.#x, () => o?.#self.#self.#x,
      () => o?.#nothing.#x, () => o?.#nothing?.me.#x, () => o?.#self?.#self.me.#x, () => o?.#m().#m().#x, () => o?.#m?.().#x, () => o?.#nothing?.().#x,
      () => o?.f?.().#x, () => o?.g?.().#x, () => o?.h?.().#x, () => o.f?.().#x, () => o?.me['f']?.().#x, () => o?.#self.f?.().#x, () => (o?.me).#x,
      () => (o?.#m)().#x, () => o?.f(null?.a.#x).#x, () => o?.[log('key')]?.#x, () => delete o?.#x.z, () => o
        ?.me
        .#x]) attempt(f); } }
    class B extends A { #b = 1; go() { return [super.f?.().#b, super.h?.().#b]; } } log(new B().go());
    for (const o of [new A(), null, undefined, {}]) A.try(o);`,
  'static members': `class A { static a = attempt(() => A.#n); static #n = 1; static #u; static b = A.#up(); static { log(this.#n, Object.keys(this)); }
    static #up() { return ++this.#n; } static get #g() { return A.#n; } static go() { return [this.#up(), this.#g, this.#u]; } static has(o) { return [#n in o, #up in o]; } }
    class B extends A { static #n = 10; static n() { return B.#n; } } log(A.go(), B.n(), A.has(A), A.has(B), A.has(new A())); attempt(() => B.go());`,
  'a subclass repeats a name': `class A { #x = 1; a() { return this.#x++; } } class M extends A {} class B extends M { #x = 10; b() { return this.#x++; } }
    const b = new B(); log(b.a(), b.b(), b.a(), b.b()); attempt(() => B.prototype.b.call(new A()));`,
  'each evaluation has its own names': `const mixin = (Base, n) => class extends Base { #x = n; static read(o) { return o.#x; } };
    const A = mixin(Object, 1), B = mixin(A, 2), C = mixin(Object, 3); log(A.read(new B()), B.read(new B())); attempt(() => C.read(new A()));
    const all = []; for (const n of [1, 2]) { class K { #n = n; static has(o) { return #n in o; } } all.push(K); } log(all[0].has(new all[1]()), all[0].has(new all[0]()));`,
  'nested classes': `class A { #x = 1; #y = 2; go() { const a = this; return new (class extends (a.#x ? Object : Map) { #x = 3; [a.#y]() {}
    all = [this.#x, a.#y, #x in a, 2 in this]; })().all; } } log(new A().go(), new class { #q = 4; q = this.#q; }().q);`,
  'names of classes': `const A = class { #x; static n = this.name; f() { this.#x; } }; let B; B = (class { #x; }); const { C = class { #x; } } = {};
    log(A.name, A.n, A.length, B.name, C.name, { D: class { #x; } }.D.name, class E { #x; }.name, [class { #x; }][0].name);`,
  'frozen instances': `class A { #n = 0; constructor() { Object.freeze(this); } up() { return ++this.#n; } } const a = new A(); log(a.up(), a.up(), Object.isFrozen(a));`,
  'nothing shows': `class A { #x = 1; y = this.#x; } class B extends A { #z; constructor() { super(); } } class C extends Error { #x; }
    for (const o of [new A(), new B(), new C()]) log(Object.keys(o), JSON.stringify(o), Reflect.ownKeys({ ...o }), structuredClone(o).y);`,
  'names put on another object': `class Base { constructor(o) { return o; } } class A extends Base { #x = 1; #m() { return 2; } static read(o) { return [o.#x++, o.#m()]; } }
    class Own { #x = 5; x() { return this.#x; } } const o = new Own(); new A(o); log(A.read(o), A.read(o), o.x()); attempt(() => new A(o));`,
  'odd names': `class A { #__proto__ = 1; #constructor2 = 2; #é = 3; #$ = 4; #\\u0061 = 5; go() { return [this.#__proto__, this.#constructor2, this.#é, this.#$, this.#a, '.#x']; } } log(new A().go());`,
  'yield in the middle': `class A { #x = 1; *go() { this.#x += yield; (yield)?.f(yield).#x; return this.#x; } } const a = new A(), g = a.go();
    g.next(); g.next(2); g.next({ f: () => a }); log(g.next());`,
};
