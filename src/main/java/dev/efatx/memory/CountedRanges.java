package dev.efatx.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Registrations of address ranges, counted by their users. No byte is registered twice: a new range shares the pieces
 * that it overlaps and registers only the gaps. A piece goes when the last range that overlaps it does.
 *
 * @param <T> a registration
 */
final class CountedRanges<T> {
    /** Registers one gap. */
    interface Registrar<T> {
        T register(long start, long end);
    }

    /** One registration, from start up to end. */
    record Piece<T>(long start, long end, int users, T registration) {}

    private final TreeMap<Long, Piece<T>> pieces = new TreeMap<>();
    private final Registrar<T> register;
    private final Consumer<T> deregister;

    CountedRanges(Registrar<T> register, Consumer<T> deregister) {
        this.register = register;
        this.deregister = deregister;
    }

    /** Covers the range. If a registration fails, nothing has changed. */
    void acquire(long start, long end) {
        List<Piece<T>> covering = overlapping(start, end);
        List<Piece<T>> gaps = new ArrayList<>();
        try {
            long at = start;
            for (Piece<T> piece : covering) {
                fill(gaps, at, piece.start());
                at = piece.end();
            }
            fill(gaps, at, end);
        } catch (RuntimeException e) {
            gaps.forEach(gap -> deregister.accept(gap.registration()));
            throw e;
        }
        covering.addAll(gaps);
        covering.forEach(piece -> count(piece, 1));
    }

    /** Undoes one {@link #acquire} of the same range. */
    void release(long start, long end) {
        overlapping(start, end).forEach(piece -> count(piece, -1));
    }

    /** The piece that holds an address of an acquired range. */
    Piece<T> at(long address) {
        return Objects.requireNonNull(pieces.floorEntry(address)).getValue();
    }

    List<Piece<T>> overlapping(long start, long end) {
        Map.Entry<Long, Piece<T>> first = pieces.floorEntry(start);
        long from = first != null && first.getValue().end() > start ? first.getKey() : start;
        return new ArrayList<>(pieces.subMap(from, end).values());
    }

    private void fill(List<Piece<T>> gaps, long start, long end) {
        if (start < end) {
            gaps.add(new Piece<>(start, end, 0, register.register(start, end)));
        }
    }

    private void count(Piece<T> piece, int change) {
        if (piece.users() + change == 0) {
            pieces.remove(piece.start());
            deregister.accept(piece.registration());
        } else {
            pieces.put(
                    piece.start(),
                    new Piece<>(piece.start(), piece.end(), piece.users() + change, piece.registration()));
        }
    }
}
