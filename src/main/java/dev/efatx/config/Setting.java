package dev.efatx.config;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** How one component of a record is written in a document. It is required unless it is nullable or has a default. */
@Retention(RetentionPolicy.RUNTIME)
@java.lang.annotation.Target(ElementType.RECORD_COMPONENT)
public @interface Setting {
    /** The default, as a user would write it. */
    String or() default "";

    /** The range of a number, a size or a duration, as a user would write it. */
    String min() default "0";

    String max() default "";

    String[] oneOf() default {};

    /** Whether a number is a size, and so may have a unit. */
    boolean size() default false;

    /** Whether the bare name, with nothing after it, stands for an object with all its defaults. */
    boolean bare() default false;

    /** A reader of the record's own, which wins over all of the above: a static method that takes the text. */
    String reader() default "";
}
