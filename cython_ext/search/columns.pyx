"""Writing target trees and their links as the columns that features take."""
cimport cython

from cython_ext.containers.buffers cimport hand_over
from cython_ext.containers.pools cimport release

from collections import namedtuple

Columns = namedtuple("Columns", "offsets words tags labels heads link_offsets link_sources link_targets")


@cython.final
cdef class TreeColumns:
    def __cinit__(self):
        push(&self.offsets, 0)
        push(&self.link_offsets, 0)

    def __dealloc__(self):
        release(&self.offsets)
        release(&self.words)
        release(&self.tags)
        release(&self.labels)
        release(&self.heads)
        release(&self.link_offsets)
        release(&self.link_sources)
        release(&self.link_targets)

    cdef object arrays(self):
        """All that was written, which ends the writing."""
        return Columns(
            hand_over(&self.offsets), hand_over(&self.words), hand_over(&self.tags), hand_over(&self.labels),
            hand_over(&self.heads), hand_over(&self.link_offsets), hand_over(&self.link_sources),
            hand_over(&self.link_targets))
