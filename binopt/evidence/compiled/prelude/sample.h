// A small kernel with what real ones have. It only moves elements of the type ELEMENT, unless ADD is defined.
using T = ELEMENT;
BINOPT_MOVES(copy_gm_to_ubuf)
BINOPT_SPREADS(vector_dup)

struct Queue {
    uint32_t depth = 2;
    ~Queue() { depth = 0; }
};

template <class E>
struct Padded {
    bool is_padded;
    E value;
};

template <class E>
E Pick(bool first, E one, const E& other)
{
    if (first) {
        return one;
    }
    return other;
}

void Kernel(T* x, T* y, uint32_t count, float scale)
{
    Queue queue;
    Padded<T> padded{true, 0};
    copy_gm_to_ubuf(y, x, count * scale * 0.1f);
    vector_dup(y, padded.value, queue.depth);
    for (uint32_t i = 0; i < count; ++i) {
        switch (i % 3) {
            case 0: y[i] = Pick(i > 4, x[i], x[0]); break;
            case 1: y[i] = T(); break;
            default: [&] { y[i] = x[count - i]; }();
        }
    }
#ifdef ADD
    y[0] = x[0] + x[1];
#endif
}

auto* binopt_entry_0000 = &Kernel;
