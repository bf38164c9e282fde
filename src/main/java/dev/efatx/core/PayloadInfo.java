package dev.efatx.core;

import dev.efatx.wire.ExtraData;
import org.jspecify.annotations.Nullable;

/**
 * What travels with a payload.
 *
 * @param stream its id; {@link ExtraData#RAW} for a raw payload
 * @param timestamp its origination time, in nanoseconds of TAI
 * @param config the last that its stream has announced
 */
public record PayloadInfo(int stream, long timestamp, long userData, ExtraData.@Nullable Config config) {}
