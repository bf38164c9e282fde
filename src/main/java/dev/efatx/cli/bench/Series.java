package dev.efatx.cli.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;

/** The results of several runs of one measurement. */
public final class Series {
    private final List<Double> values = new ArrayList<>();

    /** Runs the measurements in turn, again and again, so that a change in the machine falls on all of them alike. */
    public static List<Series> alternate(int runs, DoubleSupplier... measurements) {
        List<Series> results = new ArrayList<>();
        for (int i = 0; i < runs * measurements.length; i++) {
            if (i < measurements.length) {
                results.add(new Series());
            }
            results.get(i % measurements.length).add(measurements[i % measurements.length].getAsDouble());
        }
        return results;
    }

    public void add(double value) {
        values.add(value);
        Collections.sort(values);
    }

    public double median() {
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    /** The median and the spread, each multiplied by a factor: {@code 6.1 Gbit/s (5.8 to 6.3)}. */
    public String describe(double factor, String unit) {
        return String.format(
                Locale.ROOT,
                "%.1f %s (%.1f to %.1f)",
                median() * factor,
                unit,
                values.getFirst() * factor,
                values.getLast() * factor);
    }
}
