package org.dtypekit;

/**
 * What a cast did beyond rounding. The parts of a complex value count separately.
 *
 * @param numClipped out of range, and so saturated, wrapped or made non-finite
 * @param numZeroed not zero, and rounded to zero
 * @param numUnrepresentable NaN, to a dtype without one
 */
public record CastReport(long numClipped, long numZeroed, long numUnrepresentable) {}
