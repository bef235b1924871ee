"""Scalar arithmetic that Python's operators do not give. Integers wrap and nothing traps."""

from __future__ import annotations

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

# A traced scalar, or a Python number.
Scalar = Any

SIGN_BIT = -(2**31)


def i32(value: Scalar) -> Scalar:
    return jnp.asarray(value).astype(jnp.int32)


def f32(value: Scalar) -> Scalar:
    return jnp.asarray(value).astype(jnp.float32)


def unsigned(value: Scalar) -> Scalar:
    """An integer that is ordered as `value` is when taken as unsigned."""
    return value ^ SIGN_BIT


def div(a: Scalar, b: Scalar) -> Scalar:
    """Rounds toward zero. Division by zero gives zero."""
    is_special = (b == 0) | (b == -1)
    return jnp.where(is_special, a * b, lax.div(i32(a), i32(jnp.where(is_special, 1, b))))


def rem(a: Scalar, b: Scalar) -> Scalar:
    return jnp.where(b == 0, 0, a - div(a, b) * b)


def floor_div(a: Scalar, b: Scalar) -> Scalar:
    return div(a, b) - i32((rem(a, b) != 0) & ((a ^ b) < 0))


def ceil_div(a: Scalar, b: Scalar) -> Scalar:
    return div(a, b) + i32((rem(a, b) != 0) & ((a ^ b) >= 0))


def shl(a: Scalar, b: Scalar) -> Scalar:
    return lax.shift_left(i32(a), i32(b & 31))


def shr(a: Scalar, b: Scalar) -> Scalar:
    return lax.shift_right_arithmetic(i32(a), i32(b & 31))


def shr_u(a: Scalar, b: Scalar) -> Scalar:
    return lax.shift_right_logical(i32(a), i32(b & 31))


def ordered(a: Scalar, b: Scalar) -> Scalar:
    return (a <= b) | (a > b)


class Long(NamedTuple):
    """A 64-bit integer as two 32-bit words, since a TPU has nothing wider."""

    high: Scalar
    low: Scalar

    @staticmethod
    def of(value: Scalar) -> Long:
        """From a Python integer of any size, or a traced one of 32 bits."""
        if isinstance(value, int):
            return Long(i32(value >> 32), i32((value - SIGN_BIT) % 2**32 + SIGN_BIT))
        return Long(value >> 31, value)

    @staticmethod
    def of_unsigned(value: Scalar) -> Long:
        return Long(i32(0), i32(value))

    @staticmethod
    def of_float(value: Scalar) -> Long:
        # Each part is exact, since taking leading bits from a float leaves a float.
        high = i32(value * 2.0**-32)
        rest = value - f32(high) * 2.0**32
        middle = i32(rest * 2.0**-16)
        low = Long.of(i32(rest - f32(middle) * 2.0**16))
        return Long(high, i32(0)).add(Long.of(middle).shl(Long.of(16))).add(low)

    @staticmethod
    def where(condition: Scalar, a: Long, b: Long) -> Long:
        return Long(jnp.where(condition, a.high, b.high), jnp.where(condition, a.low, b.low))

    def to_float(self) -> Scalar:
        return f32(self.high + i32(self.low < 0)) * 2.0**32 + f32(self.low)

    def eq(self, other: Long) -> Scalar:
        return (self.high == other.high) & (self.low == other.low)

    def lt(self, other: Long) -> Scalar:
        low_is_less = unsigned(self.low) < unsigned(other.low)
        return (self.high < other.high) | ((self.high == other.high) & low_is_less)

    def lt_u(self, other: Long) -> Scalar:
        return Long(unsigned(self.high), self.low).lt(Long(unsigned(other.high), other.low))

    def min(self, other: Long) -> Long:
        return Long.where(self.lt(other), self, other)

    def max(self, other: Long) -> Long:
        return Long.where(self.lt(other), other, self)

    def bit_and(self, other: Long) -> Long:
        return Long(self.high & other.high, self.low & other.low)

    def bit_or(self, other: Long) -> Long:
        return Long(self.high | other.high, self.low | other.low)

    def bit_xor(self, other: Long) -> Long:
        return Long(self.high ^ other.high, self.low ^ other.low)

    def add(self, other: Long) -> Long:
        low = self.low + other.low
        return Long(self.high + other.high + i32(unsigned(low) < unsigned(self.low)), low)

    def sub(self, other: Long) -> Long:
        borrow = i32(unsigned(self.low) < unsigned(other.low))
        return Long(self.high - other.high - borrow, self.low - other.low)

    def mul(self, other: Long) -> Long:
        # The low words' product is made from 16-bit halves, whose products fit a word.
        a1, a0 = shr_u(self.low, 16), self.low & 0xFFFF
        b1, b0 = shr_u(other.low, 16), other.low & 0xFFFF
        middle = a1 * b0 + shr_u(a0 * b0, 16)
        carry = shr_u(middle, 16) + shr_u((middle & 0xFFFF) + a0 * b1, 16)
        high = a1 * b1 + carry + self.high * other.low + self.low * other.high
        return Long(high, self.low * other.low)

    def shl(self, amount: Long) -> Long:
        bits = amount.low & 31
        high = shl(self.high, bits) | shr_u(shr_u(self.low, 1), 31 - bits)
        low = shl(self.low, bits)
        return Long.where((amount.low & 32) == 0, Long(high, low), Long(low, i32(0)))

    def shr(self, amount: Long) -> Long:
        bits = amount.low & 31
        low = shr_u(self.low, bits) | shl(shl(self.high, 1), 31 - bits)
        high = shr(self.high, bits)
        return Long.where((amount.low & 32) == 0, Long(high, low), Long.of(high))

    def _negated_if(self, condition: Scalar) -> Long:
        return Long.where(condition, Long.of(0).sub(self), self)

    def div(self, other: Long) -> Long:
        divisor = other._negated_if(other.high < 0)

        # Long division: the dividend's bits leave `bits` as the quotient's enter it.
        def step(_: Scalar, state: tuple[Long, Long]) -> tuple[Long, Long]:
            rest, bits = state
            rest = rest.add(rest).add(Long.of(i32(bits.high < 0)))
            fits = ~rest.lt_u(divisor)
            return Long.where(fits, rest.sub(divisor), rest), bits.add(bits).add(Long.of(i32(fits)))

        _, quotient = lax.fori_loop(0, 64, step, (Long.of(0), self._negated_if(self.high < 0)))
        signed = quotient._negated_if((self.high ^ other.high) < 0)
        return Long.where(other.eq(Long.of(0)), other, signed)

    def rem(self, other: Long) -> Long:
        return Long.where(other.eq(Long.of(0)), other, self.sub(self.div(other).mul(other)))

    def floor_div(self, other: Long) -> Long:
        is_inexact = ~self.rem(other).eq(Long.of(0))
        return self.div(other).sub(Long.of(i32(is_inexact & ((self.high ^ other.high) < 0))))

    def ceil_div(self, other: Long) -> Long:
        return self.floor_div(other).add(Long.of(i32(~self.rem(other).eq(Long.of(0)))))
