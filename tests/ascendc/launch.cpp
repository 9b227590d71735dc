// Starts the entry point KERNEL. The kernel file comes before this one, by -include, with the macros of one column.
#include <utility>

template <size_t... Index, typename... Address>
static void Call(void (*kernel)(Address...), const standin::Region* arguments, std::index_sequence<Index...>)
{
    kernel(arguments[Index].start...);
}

template <typename... Address>
static void Call(void (*kernel)(Address...), const standin::Region* arguments)
{
    Call(kernel, arguments, std::index_sequence_for<Address...>());
}

// Returns the fault, or null.
extern "C" [[gnu::visibility("default")]] const char* launch(int cores, const standin::Region* arguments)
{
    standin::cores = cores;
    standin::tensors = arguments;
    try {
        for (standin::core = 0; standin::core < cores; ++standin::core) {
            Call(KERNEL, arguments);
        }
    } catch (const char* fault) {
        return fault;
    }
    return nullptr;
}
