"""Letting Ctrl-C end a loop that runs without the GIL."""
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject

cdef enum:
    STEPS_BETWEEN_CHECKS = 200_000  # some tens of milliseconds


cdef struct Interrupts:
    PyObject *check  # a function that raises if the work is to end; its owner keeps it alive
    Py_ssize_t steps


cdef inline int count_steps(Interrupts *interrupts, Py_ssize_t steps) except -1 nogil:
    interrupts.steps += steps
    if interrupts.steps >= STEPS_BETWEEN_CHECKS:
        interrupts.steps = 0
        with gil:
            PyErr_CheckSignals()
            (<object>interrupts.check)()
    return 0
