"""Checksums of blocks of bytes, and a private copy of a file that is filled block by block."""
cimport cython
from libc.errno cimport EINTR, errno
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset
from posix.unistd cimport pread

from cython_ext.containers.checks cimport require, require_ids

import numpy as np

cdef enum:
    SIZE = 4096  # of a block
    LONGEST_READ = 64  # blocks, which are then checked while they are in the processor's cache

BLOCK_SIZE = SIZE

cdef uint64_t PRIME1 = 0x9E3779B185EBCA87ULL
cdef uint64_t PRIME2 = 0xC2B2AE3D27D4EB4FULL
cdef uint64_t PRIME3 = 0x165667B19E3779F9ULL
cdef uint64_t PRIME4 = 0x85EBCA77C2B2AE63ULL
cdef uint64_t PRIME5 = 0x27D4EB2F165667C5ULL


cdef inline uint64_t rotated(uint64_t value, int bits) noexcept nogil:
    return value << bits | value >> (64 - bits)


cdef inline uint64_t number_at(const uint8_t *data, size_t size) noexcept nogil:
    cdef uint64_t number = 0
    memcpy(&number, data, size)
    return number


cdef inline uint64_t mixed(uint64_t lane, uint64_t number) noexcept nogil:
    return rotated(lane + number * PRIME2, 31) * PRIME1


cdef inline uint64_t merged(uint64_t total, uint64_t lane) noexcept nogil:
    return (total ^ mixed(0, lane)) * PRIME1 + PRIME4


cdef uint32_t checksum_of(const uint8_t *data, Py_ssize_t size) noexcept nogil:
    """The low half of XXH64, as in a Zstandard frame. Python's own checksums are slower than reading the file."""
    cdef const uint8_t *end = data + size
    cdef uint64_t a = PRIME1 + PRIME2
    cdef uint64_t b = PRIME2
    cdef uint64_t c = 0
    cdef uint64_t d = -PRIME1
    cdef uint64_t total = PRIME5
    if size >= 32:
        while end - data >= 32:
            a = mixed(a, number_at(data, 8))
            b = mixed(b, number_at(data + 8, 8))
            c = mixed(c, number_at(data + 16, 8))
            d = mixed(d, number_at(data + 24, 8))
            data += 32
        total = rotated(a, 1) + rotated(b, 7) + rotated(c, 12) + rotated(d, 18)
        total = merged(merged(merged(merged(total, a), b), c), d)
    total += size
    while end - data >= 8:
        total = rotated(total ^ mixed(0, number_at(data, 8)), 27) * PRIME1 + PRIME4
        data += 8
    if end - data >= 4:
        total = rotated(total ^ number_at(data, 4) * PRIME1, 23) * PRIME2 + PRIME3
        data += 4
    while data < end:
        total = rotated(total ^ data[0] * PRIME5, 11) * PRIME1
        data += 1
    total = (total ^ total >> 33) * PRIME2
    total = (total ^ total >> 29) * PRIME3
    return <uint32_t>(total ^ total >> 32)


def checksums(const uint8_t[::1] data, Py_ssize_t size=SIZE):
    """One for each block of `size` bytes. The last block may be shorter."""
    require(size > 0, "a block has at least one byte")
    result = np.empty((data.shape[0] + size - 1) // size, np.uint32)
    cdef uint32_t[::1] sums = result
    cdef Py_ssize_t block
    with nogil:
        for block in range(sums.shape[0]):
            sums[block] = checksum_of(&data[block * size], min(size, data.shape[0] - block * size))
    return result


@cython.final
cdef class Blocks:
    """Copies an open file, from byte `start` on, into `memory`. Each block is read when it is first asked for, and
    compared with its checksum if there are any. For one thread at a time.

    A fetch returns how many blocks it read, or -1 if one is missing from the file or differs from its checksum.
    """

    cdef int descriptor
    cdef Py_ssize_t start
    cdef uint8_t[::1] memory
    cdef const uint32_t[::1] sums
    cdef bint has_sums
    cdef uint8_t[::1] is_read

    def __cinit__(self, int descriptor, Py_ssize_t start, uint8_t[::1] memory not None, sums):
        self.descriptor = descriptor
        self.start = start
        self.memory = memory
        self.is_read = np.zeros((memory.shape[0] + SIZE - 1) // SIZE, np.uint8)
        self.has_sums = sums is not None
        if self.has_sums:
            self.sums = sums
            require(self.sums.shape[0] == self.is_read.shape[0], "there must be a checksum for each block")

    cdef bint read_run(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Whether the blocks from `first` to `end` are sound."""
        cdef Py_ssize_t at = first * SIZE
        cdef Py_ssize_t stop = min(end * SIZE, self.memory.shape[0])
        cdef Py_ssize_t got, block
        while at < stop:
            got = pread(self.descriptor, &self.memory[at], stop - at, self.start + at)
            if got > 0:
                at += got
            elif got == 0 or errno != EINTR:
                return False
        if self.has_sums:
            for block in range(first, end):
                if checksum_of(&self.memory[block * SIZE], min(SIZE, stop - block * SIZE)) != self.sums[block]:
                    return False
        memset(&self.is_read[first], 1, end - first)
        return True

    cdef inline bint lacks(self, Py_ssize_t offset, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t block
        for block in range(offset // SIZE, (offset + size + SIZE - 1) // SIZE):
            if not self.is_read[block]:
                return True
        return False

    cdef Py_ssize_t read(self, Py_ssize_t offset, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t block = offset // SIZE
        cdef Py_ssize_t end = (offset + size + SIZE - 1) // SIZE
        cdef Py_ssize_t first, count = 0
        while block < end:
            first = block
            while block < min(end, first + LONGEST_READ) and not self.is_read[block]:
                block += 1
            if block == first:
                block += 1
            elif self.read_run(first, block):
                count += block - first
            else:
                return -1
        return count

    cdef int require_inside(self, Py_ssize_t offset, Py_ssize_t size) except -1:
        return require(0 <= offset and 0 <= size <= self.memory.shape[0] - offset, "these bytes are outside the file")

    def fetch(self, Py_ssize_t offset, Py_ssize_t size):
        cdef Py_ssize_t count
        self.require_inside(offset, size)
        with nogil:
            count = self.read(offset, size)
        return count

    def fetch_rows(self, Py_ssize_t offset, Py_ssize_t size, Py_ssize_t row_size, const int32_t[::1] rows):
        """Some rows of the matrix that has `size` bytes from `offset` on."""
        cdef Py_ssize_t got, i = 0, count = 0
        self.require_inside(offset, size)
        require(row_size > 0, "a row has at least one byte")
        require_ids(&rows[0], rows.shape[0], size // row_size)
        while i < rows.shape[0] and not self.lacks(offset + rows[i] * row_size, row_size):
            i += 1
        if i == rows.shape[0]:  # as usual, and then Python's lock is not worth giving up
            return 0
        with nogil:
            while i < rows.shape[0] and count >= 0:
                got = self.read(offset + rows[i] * row_size, row_size)
                count = count + got if got >= 0 else -1
                i += 1
        return count
