package dev.efatx.http;

import java.util.List;

/** The dashboard's static files. */
public final class DashboardRoutes {
    public List<Route> routes() {
        return List.of();
    }
}
