package dev.efatx.events;

import dev.efatx.core.Values;

/** Where the cause of a stream's trouble most likely lies. */
public enum Blame {
    LINK("the link"),
    RECEIVER("the receiver"),
    PRODUCER("the producer, which sends more at once than can be carried in time"),
    HOST("this host");

    private final String words;

    Blame(String words) {
        this.words = words;
    }

    public String words() {
        return words;
    }

    @Override
    public String toString() {
        return Values.word(this);
    }
}
