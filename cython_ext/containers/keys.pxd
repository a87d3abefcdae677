"""A hash table that numbers 64-bit keys. A zeroed `KeyTable` is ready for `reset_keys`."""
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from cython_ext.containers.pools cimport Pool, claim, release

cdef extern from *:
    """
    /* GCC drops the calls of a function that only prefetches, unless it seems to do something else too. */
    #define PREFETCH(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    """
    void prefetch "PREFETCH"(const void *) noexcept nogil

cdef enum:
    AHEAD = 16  # keys between a prefetch and its use


cdef struct KeyEntry:
    uint64_t key
    int32_t number  # -1 if the entry is free


cdef struct KeyTable:
    Pool entries  # 2 ** bits of them; its owner releases it
    int bits
    int32_t size  # keys so far


cdef inline int reset_keys(KeyTable *table, Py_ssize_t expected) except -1 nogil:
    """Empties the table and makes room for so many keys. It grows if more come."""
    table.bits = 4
    while (<Py_ssize_t>1 << table.bits) < 2 * expected:
        table.bits += 1
    table.size = 0
    table.entries.used = 0
    memset(claim(&table.entries, sizeof(KeyEntry) << table.bits), -1, sizeof(KeyEntry) << table.bits)
    return 0


cdef inline size_t first_probe(const KeyTable *table, uint64_t key) noexcept nogil:
    return key * 0x9E3779B97F4A7C15ULL >> (64 - table.bits)


cdef inline void prefetch_key(const KeyTable *table, uint64_t key) noexcept nogil:
    prefetch(<KeyEntry *>table.entries.data + first_probe(table, key))


cdef inline KeyEntry *entry_of(const KeyTable *table, uint64_t key) noexcept nogil:
    """The key's entry, or the free one that it would get."""
    cdef KeyEntry *entries = <KeyEntry *>table.entries.data
    cdef size_t place = first_probe(table, key)
    while entries[place].number >= 0 and entries[place].key != key:
        place = (place + 1) & ((<size_t>1 << table.bits) - 1)
    return &entries[place]


cdef inline int32_t find_key(const KeyTable *table, uint64_t key) noexcept nogil:
    """The key's number, or -1."""
    return entry_of(table, key).number


cdef inline int grow_keys(KeyTable *table) except -1 nogil:
    cdef KeyTable larger = KeyTable(Pool(NULL, 0, 0), 0, 0)
    cdef const KeyEntry *entries = <KeyEntry *>table.entries.data
    cdef Py_ssize_t place
    reset_keys(&larger, 2 * <Py_ssize_t>table.size)
    for place in range(<Py_ssize_t>1 << table.bits):
        if entries[place].number >= 0:
            entry_of(&larger, entries[place].key)[0] = entries[place]
    larger.size = table.size
    release(&table.entries)
    table[0] = larger
    return 0


cdef inline int32_t number_key(KeyTable *table, uint64_t key) except -1 nogil:
    """The key's number. A new key gets the next one, counting from 0."""
    if table.size >> (table.bits - 1):
        grow_keys(table)
    cdef KeyEntry *entry = entry_of(table, key)
    if entry.number < 0:
        entry.key = key
        entry.number = table.size
        table.size += 1
    return entry.number
