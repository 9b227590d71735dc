"""Ways to arrive at the types of an input `x`. Each is valid C++17."""

from typing import NamedTuple

from support.cpp import definition

SHORT = {"F": "float32", "H": "float16", "B": "bfloat16", "I": "int32", "L": "int64"}
COMMON = (
    "using Types = std::vector<ge::DataType>;\n"
    "constexpr ge::DataType F = ge::DT_FLOAT, H = ge::DT_FLOAT16, B = ge::DT_BF16, I = ge::DT_INT32, "
    "L = ge::DT_INT64;\n"
)


class Idiom(NamedTuple):
    expected: str  # letters of SHORT
    body: str  # it leaves the types in `v`, unless it has the chain itself
    before: str = ""
    members: str = ""

    def text(self) -> str:
        chain = "" if '"x"' in self.body + self.before + self.members else 'this->Input("x").DataType(v);'
        return definition(f"{self.body}\n{chain}", COMMON + self.before, self.members)


IDIOMS = {
    "trailing comma": Idiom("FH", "Types v = {ge::DT_FLOAT, /* half */ ge::DT_FLOAT16,};"),
    "count and value": Idiom("HHH", "Types v(3, H);"),
    "count that looks like a parameter": Idiom("HHHHHH", "const int n = 2, k = 3; Types v(n * k, ge::DT_FLOAT16);"),
    "global that looks like a prototype": Idiom("BB", "", "constexpr size_t N = 2; static const Types v(N, B);"),
    "count from a call": Idiom("BB", "Types v(Count(), B);", "int Count() { return 2; }"),
    "count in braces": Idiom("III", "Types a{F, H, B}; Types v{a.size(), I};"),
    "count in the argument": Idiom("II", 'Input("x").DataType({2, I});'),
    "double braces": Idiom("FH", 'Input("x").DataType({{F, H}});'),
    "vector in braces": Idiom("FH", 'Types a{F, H}; Input("x").DataType({a});'),
    "zeroed elements": Idiom("FH", "Types v(2); v[1] = H;"),
    "qualified enumerator": Idiom("FB", "Types v{ge::DataType::DT_FLOAT, ::ge::DT_BF16};"),
    "cast": Idiom("HIL", "Types v{static_cast<ge::DataType>(1), ge::DataType(3), (ge::DataType)9};"),
    "copy": Idiom("F", "Types v{F}; auto w = v; w.push_back(H);"),
    "reference": Idiom("FH", "Types v{F}; auto& w = v; w.push_back(H);"),
    "pointer": Idiom("FH", "Types v{F}; Types* p = &v; p->push_back(I); (*p)[1] = H;"),
    "by value and by reference": Idiom(
        "FB", "Types v{F}; One(v); Two(v);", "void One(Types t) { t.clear(); } void Two(Types& t) { t.push_back(B); }"
    ),
    "insert": Idiom(
        "IFHBBLL",
        "Types a{F, H}, v; v.insert(v.end(), a.begin(), a.end()); v.insert(v.end(), 2, B);"
        "v.insert(v.begin(), I); v.insert(v.end(), {L, L});",
    ),
    "assign, resize and erase": Idiom("HBB", "Types v; v.assign(2, H); v.resize(4, B); v.erase(v.begin());"),
    "reverse iterators": Idiom("BHF", "Types a{F, H, B}; Types v(a.rbegin(), a.rend());"),
    "C array": Idiom(
        "FHFH",
        "const ge::DataType a[] = {F, H}; Types v(a, a + 2);"
        "for (size_t i = 0; i < sizeof(a) / sizeof(a[0]); ++i) v.push_back(a[i]);",
    ),
    "std::array": Idiom(
        "HBF", "std::array<ge::DataType, N + 1> a{{H, B}}; Types v(std::begin(a), std::end(a));", "constexpr int N = 2;"
    ),
    "deduced array": Idiom("HB", "constexpr std::array a{H, B}; Types v{std::get<0>(a), a.back()};"),
    "table of rows": Idiom(
        "HB",
        "Types v; for (const auto& row : ROWS) v.push_back(row[1]);",
        "const ge::DataType ROWS[2][2] = {{F, H}, {I, B}};",
    ),
    "struct": Idiom(
        "FIHL",
        "Types v; for (auto& r : ROWS) { v.push_back(r.a); v.push_back(r.b); }",
        "struct Row { ge::DataType a; ge::DataType b = L; }; const std::vector<Row> ROWS = {{F, I}, {H}};",
    ),
    "designated initializer": Idiom("FB", "Row r{.b = B}; Types v{r.a, r.b};", "struct Row { ge::DataType a, b; };"),
    "pairs": Idiom(
        "IFLH",
        "std::vector<std::pair<ge::DataType, ge::DataType>> p{{F, I}}; p.emplace_back(H, L);"
        "Types v; for (auto [a, b] : p) { v.push_back(b); v.push_back(a); }",
    ),
    "map": Idiom(
        "HFB",
        'std::map<std::string, Types> m{{"b", {F}}, {"a", {H}}}; m["c"].push_back(B);'
        'Types v; for (auto& e : m) v.push_back(e.second[0]); if (m.count("d")) v = m.at("d");',
    ),
    "set": Idiom("FHI", "std::set<ge::DataType> s{I, H, F, H}; Types v(s.begin(), s.end());"),
    "unsigned wraps": Idiom("BHF", "Types a{F, H, B}, v; for (size_t i = a.size() - 1; i < 3; --i) v.push_back(a[i]);"),
    "signed against unsigned": Idiom("H", "Types a{F}; Types v{-1 < a.size() ? F : H};"),
    "narrow integer": Idiom("HH", "uint8_t n = 255; n += 3; Types v(n, H);"),
    "division truncates": Idiom("HH", "Types v(-7 / 2 + -7 % 4 + 8, H);"),
    "loops": Idiom(
        "FFHB",
        "Types v; int i = 0; while (true) { if (++i == 2) continue; if (i > 3) break; v.push_back(F); }"
        "do v.push_back(H); while (false); for (auto t : {B}) v.push_back(t);",
    ),
    "switch": Idiom(
        "FHHB",
        "Types v; for (int i : {0, 1, 7}) switch (i) { case 0: v.push_back(F); [[fallthrough]];"
        "case 1: v.push_back(H); break; default: v.push_back(B); }",
    ),
    "if with a declaration": Idiom("H", "Types v; if (int n = 0) v = {F}; else if (auto k = n + 1; k) v = {H};"),
    "shadowing": Idiom("F", "Types v{F}; { Types v{H}; v.clear(); }"),
    "enums": Idiom(
        "HHHHH", "Types v(SECOND + int(Kind::TWO), H);", "enum { FIRST = 2, SECOND }; enum class Kind { A, ONE, TWO };"
    ),
    "strings": Idiom(
        "H",
        'std::string s = "ascend"; s += std::to_string(910) + "b"; Types v{F};'
        'if (s == "ascend910b" && !strcmp(s.substr(6, 3).c_str(), '
        '"9" "10") && s.find("z") == std::string::npos) v = {H};',
    ),
    "namespaces": Idiom(
        "FHB",
        "namespace c = a::b; using a::K; using namespace d; Types v{c::K, K, J};",
        "namespace a { const auto K = H; namespace b { const auto K = F; } } namespace d { const auto J = B; }",
    ),
    "later declaration hides nothing": Idiom(
        "F", "auto v = in::Get();", "const auto K = F; namespace in { Types Get() { return {K}; } const auto K = H; }"
    ),
    "typedef": Idiom("F", "List v{F};", "typedef std::vector<ge::DataType> List;"),
    "overloads": Idiom(
        "FHB",
        'Types v{Pick(1), Pick("a"), Pick(I)};',
        "auto Pick(int) { return F; } auto Pick(const std::string&) { return H; "
        "} auto Pick(ge::DataType) { return B; }",
    ),
    "prototype with a default": Idiom(
        "HH", "auto v = Make();", "Types Make(int n = 2); Types Make(int k) { return Types(k, H); }"
    ),
    "empty default": Idiom("H", "auto v = Make();", "Types Make(Types t = {}) { t.push_back(H); return t; }"),
    "recursion": Idiom("HHH", "Types v(Sum(2), H);", "constexpr int Sum(int n) { return n ? n + Sum(n - 1) : 0; }"),
    "static local": Idiom(
        "FH", "auto v = Get();", "const Types& Get() { static Types t; if (t.empty()) t = {F, H}; return t; }"
    ),
    "start-up code": Idiom(
        "FFH",
        "Types v = early; v.insert(v.end(), all.begin(), all.end());",
        "Types all{F}; const Types early = all; bool Add() { all.push_back(H); return true; "
        "} const bool added = Add();",
    ),
    "lambda captures": Idiom(
        "FH",
        "auto t = F; auto copy = [=] { return t; }; auto shared = [&] { return t; }; t = H; Types v{copy(), shared()};",
    ),
    "lambda called at once": Idiom("FB", "", "const Types v = [] { Types t{F}; t.push_back(B); return t; }();"),
    "std::function": Idiom("H", "std::function<Types(int)> f = [](int n) { return Types(n, H); }; auto v = f(1);"),
    "algorithms": Idiom(
        "BBF",
        "Types a{F, H, I}, v; "
        "std::transform(a.begin(), a.end(), std::back_inserter(v), [](auto t) { return t == I ? F : B; });"
        "v.push_back(L); v.erase(std::remove(v.begin(), v.end(), L), v.end());"
        "if (std::find(v.begin(), v.end(), H) != v.end()) v.clear();",
    ),
    "function template": Idiom(
        "HHFF",
        "auto v = Repeat<2>(H); ge::DataType a[] = {I, I}; Pad(v, a);",
        "template <size_t N, typename T> std::vector<T> Repeat(T t) { return std::vector<T>(N, t); }"
        "template <class T, size_t N> void Pad(std::vector<T>& v, const T (&)[N]) { v.resize(v.size() + N, T{}); }",
    ),
    "if constexpr": Idiom(
        "HF",
        "Types v{Of<int>(), Of<bool>()};",
        "template <class T> ge::DataType Of() { if constexpr (std::is_same_v<T, int>) return H; else return F; }",
    ),
    "parameter packs": Idiom(
        "FHFH",
        "auto v = Twice(F, H);",
        "template <class... T> Types Twice(T... t) { Types v{t...}; (v.push_back(t), ...); return v; }",
    ),
    "class template": Idiom(
        "BB",
        "auto v = Many<B>().Get();",
        "template <ge::DataType T, int N = 2> struct Many { Types Get() const; };"
        "template <ge::DataType T, int N> Types Many<T, N>::Get() const { return Types(N, T); }",
    ),
    "helper class": Idiom(
        "FHH",
        "Maker m(F); auto v = m.Add(H).Add(H).all;",
        "struct Maker { Types all; "
        "explicit Maker(ge::DataType t) : all{t} {} Maker& Add(ge::DataType t) { all.push_back(t); return *this; } };",
    ),
    "virtual call": Idiom(
        "FH",
        "Derived d; const Base& b = d; Types v{d.early, b.Get()};",
        "struct Base { ge::DataType early; Base() { early = Get(); } virtual ge::DataType Get() const { return F; } };"
        "struct Derived : Base { ge::DataType Get() const override { return H; } };",
    ),
    "members": Idiom(
        "FH",
        "Fill();",
        "",
        'Types v{F}; static constexpr auto K = H; void Fill() { v.push_back(K); Input("x").DataType(v); }',
    ),
    "reference to a chain": Idiom("H", 'auto& p = Input("x").DataType({F}); p.DataType({H});'),
    "copy of a chain": Idiom("F", 'auto p = Input("x").DataType({F}); p.DataType({H});'),
    "chain returned by copy": Idiom("F", 'Input("x").DataType({F}); [this] { return Input("x"); }().DataType({H});'),
    "chain returned by reference": Idiom(
        "H", "Open(this).DataType({H});", 'OpParamDef& Open(OpDef* op) { return op->Input("x"); }'
    ),
    "macros": Idiom(
        "FHHB",
        "ADD(x, T(FLOAT), TWICE(H), B)",
        "#define T(n) ge::DT_##n\n#define TWICE(t) t, \\\n t\n"
        '#define ADD(n, ...) Input(#n).DataType({__VA_ARGS__}); // "x"\n',
    ),
    "macro that names itself": Idiom("H", "Types v{H};", "#define H H\n"),
    "X macro": Idiom("FB", "Types v{ALL(ITEM)};", "#define ALL(X) X(FLOAT) X(BF16)\n#define ITEM(n) ge::DT_##n,\n"),
    "conditions": Idiom(
        "H",
        "#if LEVEL > 2 || !defined(LEVEL)\nTypes v{F};\n#elif (LEVEL & 2) && __cplusplus\nTypes v{H};\n"
        "#else\nTypes v{B};\n#endif",
        "#define LEVEL 2\n#if 0\nit's no C++ {\n#endif\n",
    ),
    "logging": Idiom("F", 'Types v{F}; printf("%s", ""); std::cerr << std::flush; (void)name;'),
}
